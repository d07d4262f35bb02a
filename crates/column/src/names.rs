/// The end of a message about an unknown `name`: the nearest of the `known` ones, if any is near.
pub fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let wanted = name.to_lowercase();
    let similarity = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let by_edits = strsim::normalized_damerau_levenshtein(&wanted, &candidate);
        // A forgotten directory or parent branch is as likely as a slip of the finger.
        let last_part = candidate.rsplit(['/', '.']).next();
        if last_part == Some(&wanted) { by_edits.max(0.9) } else { by_edits }
    };
    known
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
        let known = ["Jet_pt", "Jet_phi", "analysis/nominal/tree"];
        assert_eq!(did_you_mean("jet_tp", known), "; did you mean \"Jet_pt\"?");
        assert_eq!(did_you_mean("tree", known), "; did you mean \"analysis/nominal/tree\"?");
        assert_eq!(did_you_mean("luminosity", known), "");
    }
}
