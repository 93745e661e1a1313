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
    /// How long it took, while others may have run beside it. It is not saved.
    #[serde(skip_serializing_if = "Option::is_none", skip_deserializing)]
    pub seconds: Option<f64>,
}

impl Member {
    /// Adds `other` to one of the same name in `members`, or else to their end.
    pub(crate) fn join(members: &mut Vec<Self>, other: Self) {
        let Some(same) = members.iter_mut().find(|it| it.name == other.name) else {
            return members.push(other);
        };
        same.share += other.share;
        let losses = same.held_out_loss.zip(other.held_out_loss);
        same.held_out_loss =
            losses.map(|(ours, theirs)| ours + (theirs - ours) * other.share / same.share);
        same.seconds = same
            .seconds
            .zip(other.seconds)
            .map(|(ours, theirs)| ours + theirs);
    }
}

/// The same rows give the same file, so that holds no time.
pub(crate) fn without_times<S: Serializer>(members: &[Member], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(members.iter().map(|it| Member {
        seconds: None,
        ..it.clone()
    }))
}
