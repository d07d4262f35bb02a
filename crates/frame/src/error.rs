use skirret_column::MAX_ENTRY_ITEMS;
use skirret_expr::Fault;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Scan(#[from] skirret_scan::Error),
    #[error(transparent)]
    Expression(#[from] skirret_expr::Error),
    /// An expression that fits the first file, but not a later one.
    #[error("{file}: {cause}")]
    Schema { file: String, cause: skirret_expr::Error },
    #[error("{file}, entry {entry}: {fault}")]
    Fault { file: String, entry: u64, fault: Fault },
    #[error("{file}, entry {entry}: an expression makes lists of over {MAX_ENTRY_ITEMS} items")]
    TooManyItems { file: String, entry: u64 },
    #[error("{0}")]
    Invalid(String),
    #[error("cannot start threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error("the run was cancelled")]
    Cancelled,
}
