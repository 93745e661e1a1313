//! Every learner, and every kind of term that one can leave in a model file.

mod ncelm;
mod pieces;
mod rules;
#[cfg(test)]
mod toy;

use crate::learner::Learner;

/// In the order of their rounds.
pub(crate) const ALL: &[&dyn Learner] = &[
    &rules::LargeTrees,
    &rules::SmallTrees,
    &rules::DeepTrees,
    &ncelm::Smooth,
    &pieces::OnPieces::Kernel,
    &pieces::OnPieces::Additive,
    #[cfg(test)]
    &toy::Line,
    &rules::OnResiduals,
];

/// Makes the module that saves and loads weighted terms. A name is part of the file format.
macro_rules! saved {
    ($($(#[$only:meta])* $name:ident: $type:ty,)+) => {
        pub(crate) mod saved {
            use std::sync::Arc;

            use serde::{Deserialize, Deserializer, Serialize, Serializer};

            use crate::term::Term;

            type Terms = Vec<(f64, Arc<dyn Term>)>;

            pub(crate) fn serialize<S: Serializer>(terms: &Terms, to: S) -> Result<S::Ok, S::Error> {
                #[derive(Serialize)]
                #[serde(rename_all = "snake_case")]
                enum Named<'a> { $($(#[$only])* $name(&'a $type)),+ }

                let mut all = Vec::new();
                for (weight, term) in terms {
                    $($(#[$only])* all.extend(term.as_a().map(|it| (weight, Named::$name(it))));)+
                }
                if all.len() != terms.len() {
                    return Err(serde::ser::Error::custom("a kind of term is not registered"));
                }
                all.serialize(to)
            }

            pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Terms, D::Error> {
                #[derive(Deserialize)]
                #[serde(rename_all = "snake_case")]
                enum Named { $($(#[$only])* $name(Box<$type>)),+ }

                let term = |(weight, named)| match named {
                    $($(#[$only])* Named::$name(it) => (weight, Arc::new(*it) as Arc<dyn Term>)),+
                };
                Ok(Vec::deserialize(from)?.into_iter().map(term).collect())
            }
        }
    };
}

saved! {
    Forest: elm::Forest,
    Network: crate::network::Network,
    Elm: elm::Elm,
    Tables: crate::scorecard::Tables,
    #[cfg(test)]
    Toy: super::toy::Slopes,
}
