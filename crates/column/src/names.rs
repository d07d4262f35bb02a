//! Suggestions for misspelt names.

/// Returns "; did you mean ...?" with the candidate nearest to `name`, or an empty string if none
/// is near.
pub fn did_you_mean<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let lowered = name.to_lowercase();
    let similarity = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let by_edits = strsim::normalized_damerau_levenshtein(&lowered, &candidate);
        // A forgotten directory or parent branch is as likely as a slip of the finger.
        let last_part = candidate.rsplit(['/', '.']).next();
        if last_part == Some(&lowered) { by_edits.max(0.9) } else { by_edits }
    };
    candidates
        .into_iter()
        .map(|candidate| (similarity(candidate), candidate))
        .filter(|&(score, _)| score >= 0.5)
        .min_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)))
        .map(|(_, nearest)| format!("; did you mean \"{nearest}\"?"))
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::did_you_mean;

    #[test]
    fn only_near_names_are_suggested() {
        let candidates = ["Jet_pt", "Jet_phi", "analysis/nominal/tree"];
        assert_eq!(did_you_mean("jet_tp", candidates), "; did you mean \"Jet_pt\"?");
        assert_eq!(did_you_mean("tree", candidates), "; did you mean \"analysis/nominal/tree\"?");
        assert_eq!(did_you_mean("luminosity", candidates), "");
    }
}
