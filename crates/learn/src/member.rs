use serde::{Deserialize, Serialize, Serializer};

/// A learner that has a share in a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Member {
    /// What it is, in words for people to read.
    pub name: String,
    /// Its weight in the blend. The shares add up to 1.
    pub share: f64,
    /// Its own log loss or RMSE on the held-out rows, if the fit made a split.
    pub held_out_loss: Option<f64>,
    /// The positions of the targets that it serves, from 0. Empty if it serves all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<usize>,
    /// How long it took, while others may have run beside it. It is not saved.
    #[serde(skip_serializing_if = "Option::is_none", skip_deserializing)]
    pub seconds: Option<f64>,
}

/// The same rows give the same file, so that holds no time.
pub(crate) fn without_times<S: Serializer>(members: &[Member], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(members.iter().map(|it| Member {
        seconds: None,
        ..it.clone()
    }))
}
