# The manual's site, which `make docs` builds with Zensical.
site_name: Skirret
docs_dir: build/manual
site_dir: build/site
# Links name files, so that the site also opens from a disk.
use_directory_urls: false
plugins: [search]

theme:
  font: false
  features: [content.code.copy, navigation.sections, search.highlight]

markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

nav:
  - index.md
  - tutorial.md
  - from-root.md
  - Analysis:
      - rdataframe.md
      - expressions.md
      - objects.md
      - own-code.md
      - scripts.md
  - ROOT's classes:
      - histograms.md
      - drawing.md
      - fitting.md
      - files.md
      - trees.md
  - Files:
      - reading.md
      - writing.md
      - command-line.md
      - compression.md
  - At scale:
      - remote.md
      - cache.md
      - daos.md
      - distributed.md
      - server.md
      - planner.md
      - performance.md
  - API reference:
      - api-skirret.md
      - api-rdf.md
      - api-root.md
  - Development:
      - architecture.md
      - development.md
      - adding-a-function.md
      - adding-an-action.md
      - benchmarks.md
      - cache-format.md
      - changelog.md
