//! Trees as a `TreeEnsembleRegressor`.

use elm::parts::{Branch, Node, Trees};

use crate::onnx::{Attribute, DOUBLE, Tensor, Value};

#[derive(Clone, Copy, Default)]
struct Listed {
    tree: i64,
    id: i64,
    mode: &'static str,
    input: u32,
    threshold: f64,
    /// Where a row goes for which the comparison is false, and true.
    next: [i64; 2],
    is_missing_true: bool,
    leaf: Option<u32>,
}

/// Appends `node` and all below it to the nodes of its tree, and returns its position.
fn list(trees: &Trees, node: Node, nodes: &mut Vec<Listed>) -> i64 {
    let at = nodes.len();
    let Branch {
        input,
        low,
        high,
        missing,
        next,
    } = match node {
        Node::Branch(branch) => trees.branches[branch as usize],
        Node::Leaf(leaf) => {
            nodes.push(Listed {
                mode: "LEAF",
                leaf: Some(leaf),
                ..Listed::default()
            });
            return at as i64;
        }
    };
    let has_two_ends = low > f64::NEG_INFINITY && high < f64::INFINITY;
    nodes.resize(at + 1 + usize::from(has_two_ends), Listed::default());
    let [fails, passes] = next.map(|node| list(trees, node, nodes));
    let test = |mode, threshold, next, is_missing_true| Listed {
        mode,
        input,
        threshold,
        next,
        is_missing_true,
        ..Listed::default()
    };
    nodes[at] = if has_two_ends {
        // onnxruntime lets two nodes share a child only on their true sides.
        nodes[at + 1] = test("BRANCH_GT", high, [passes, fails], false);
        test("BRANCH_LEQ", low, [at as i64 + 1, fails], !missing)
    } else if low > f64::NEG_INFINITY {
        test("BRANCH_LEQ", low, [passes, fails], !missing)
    } else {
        test("BRANCH_LEQ", high, [fails, passes], missing)
    };
    at as i64
}

/// The sum of the trees' scores on the inputs `x`.
pub(super) fn scores<'g>(trees: &Trees, x: Value<'g>) -> Value<'g> {
    let mut all = Vec::new();
    for (&root, tree) in trees.roots.iter().zip(0..) {
        let mut nodes = Vec::new();
        list(trees, root, &mut nodes);
        all.extend(
            nodes
                .into_iter()
                .zip(0..)
                .map(|(node, id)| Listed { tree, id, ..node }),
        );
    }
    let weights = || {
        let leaves = all
            .iter()
            .filter_map(|node| Some((node, trees.weights(node.leaf?))));
        leaves.flat_map(|(node, weights)| {
            weights
                .iter()
                .zip(0..)
                .map(move |(&weight, score)| (node, score, weight))
        })
    };
    let each = |name, number: fn(&Listed) -> i64| Attribute::ints(name, all.iter().map(number));
    let attributes = vec![
        Attribute::int("n_targets", trees.width as i64),
        each("nodes_treeids", |node| node.tree),
        each("nodes_nodeids", |node| node.id),
        each("nodes_featureids", |node| node.input.into()),
        each("nodes_falsenodeids", |node| node.next[0]),
        each("nodes_truenodeids", |node| node.next[1]),
        each("nodes_missing_value_tracks_true", |node| {
            node.is_missing_true.into()
        }),
        Attribute::strings("nodes_modes", all.iter().map(|node| node.mode.into())),
        Attribute::tensor(
            "nodes_values_as_tensor",
            Tensor::doubles(all.iter().map(|node| node.threshold)),
        ),
        Attribute::ints("target_treeids", weights().map(|it| it.0.tree)),
        Attribute::ints("target_nodeids", weights().map(|it| it.0.id)),
        Attribute::ints("target_ids", weights().map(|it| it.1)),
        Attribute::floats("target_weights", weights().map(|it| it.2).collect()),
    ];
    x.graph
        .apply("TreeEnsembleRegressor", &[x], attributes)
        .cast(DOUBLE)
}
