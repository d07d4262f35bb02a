"""Run the analyses on ROOT. This runs in ROOT's Python."""

import json

import ROOT

from analyses import catalogue


def on_corpus():
    return {str(job): job.run(ROOT) for job in catalogue.ON_CORPUS}


def on_fixtures():
    """Both formats hold the same events, so one answer serves for both."""
    jobs = [job for job in catalogue.ON_FIXTURES if job.file.endswith("ttree")]
    return {job.analysis.__name__: job.run(ROOT) for job in jobs}


def main():
    # One line for each result keeps the file short and its diffs readable.
    blocks = []
    for analysis, results in on_fixtures().items():
        lines = [f"  {json.dumps(name)}: {json.dumps(result)}" for name, result in results.items()]
        blocks.append(f' "{analysis}": {{\n' + ",\n".join(lines) + "\n }")
    catalogue.RECORDED.write_text("{\n" + ",\n".join(blocks) + "\n}\n")


if __name__ == "__main__":
    main()
