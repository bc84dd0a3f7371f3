//! The line between a refusal (exit status 2) and a failure (exit status 1).

/// Bad arguments, a bad file, or a size past a limit: the user can put it right.
#[derive(Debug)]
pub struct Refusal(pub String);

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Refusal {}

/// The error with its causes.
/// ash ends some of its messages in a link to the specification, which is left out.
pub fn describe(error: &anyhow::Error) -> String {
    let message = format!("{error:#}");
    match message.split_once(". See <https://registry.khronos.org") {
        Some((before_link, _)) => before_link.into(),
        None => message,
    }
}

pub fn cannot_read(path: &std::path::Path, error: &std::io::Error) -> anyhow::Error {
    let cause = match error.kind() {
        std::io::ErrorKind::NotFound => "there is no such file".into(),
        kind => kind.to_string(),
    };
    Refusal(format!("cannot read {}: {cause}", path.display())).into()
}

/// Builds an `anyhow::Error` that holds a [`Refusal`].
macro_rules! refusal {
    ($($message:tt)*) => { anyhow::Error::new($crate::error::Refusal(format!($($message)*))) };
}

/// Returns early with a [`Refusal`].
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::error::refusal!($($message)*)) };
}

pub(crate) use {refusal, refuse};
