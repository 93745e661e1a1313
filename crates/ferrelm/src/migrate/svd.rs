//! The older formats of an svd model.

use super::Steps;

pub(super) const STEPS: Steps = [|_| (), |_| ()];
