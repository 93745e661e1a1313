//! No two modules of one parent need each other, directly or through others. A module includes its own submodules.

use std::collections::BTreeMap;

use crate::support::{root, sources};

type Module = Vec<String>;

/// Names and single marks, without comments and tests. `::` is one mark.
fn tokens(text: &str) -> Vec<String> {
    let lines = text.lines().take_while(|line| *line != "mod tests {");
    let code = lines
        .filter(|line| !line.trim_start().starts_with("//"))
        .collect::<Vec<_>>()
        .join(" \n ");
    let code = Vec::from_iter(code.replace("::", "∷").chars());
    let is_name = |c: &char| c.is_alphanumeric() || *c == '_';
    let words = code
        .chunk_by(|a, b| is_name(a) && is_name(b))
        .map(String::from_iter);
    words.filter(|word| !word.trim().is_empty()).collect()
}

/// The paths that the tree at the start of `tokens` stands for, and how many tokens it has.
fn paths(tokens: &[String]) -> (Vec<Module>, usize) {
    if tokens[0] == "{" {
        let (mut all, mut at) = (Vec::new(), 1);
        while tokens[at] != "}" {
            let (found, length) = paths(&tokens[at..]);
            all.extend(found.into_iter().filter(|path| path != &[","]));
            at += length;
        }
        return (all, at + 1);
    }
    if tokens.get(1).is_none_or(|next| next != "∷") {
        return (vec![vec![tokens[0].clone()]], 1);
    }
    let (rest, length) = paths(&tokens[2..]);
    (
        rest.into_iter()
            .map(|rest| [&tokens[..1], &rest].concat())
            .collect(),
        length + 2,
    )
}

struct Crate(BTreeMap<Module, Vec<String>>);

impl Crate {
    /// Each path in a file that starts inside the crate.
    fn paths_in(&self, module: &Module) -> Vec<Module> {
        let tokens = &self.0[module];
        let is_inside = |name: &String| {
            ["crate", "super", "self"].contains(&name.as_str())
                || self
                    .0
                    .contains_key(&[&module[..], std::slice::from_ref(name)].concat())
        };
        let starts = (1..tokens.len().saturating_sub(1))
            .filter(|&at| tokens[at - 1] != "∷" && tokens[at + 1] == "∷" && is_inside(&tokens[at]));
        starts.flat_map(|at| paths(&tokens[at..]).0).collect()
    }

    /// The file that defines what `path` names in `module`, through any re-exports.
    fn resolve(&self, module: &Module, path: &[String]) -> Option<Module> {
        let Some((name, rest)) = path.split_first() else {
            return Some(module.clone());
        };
        let next = match name.as_str() {
            "crate" => Vec::new(),
            "super" => module.split_last()?.1.to_vec(),
            "self" => module.clone(),
            _ => [&module[..], &path[..1]].concat(),
        };
        if self.0.contains_key(&next) {
            return self.resolve(&next, rest);
        }
        let kinds = ["fn", "struct", "enum", "trait", "type", "const", "static"];
        if (self.0[module].windows(2))
            .any(|pair| kinds.contains(&pair[0].as_str()) && pair[1] == *name)
        {
            return Some(module.clone());
        }
        let is_import = |path: &Module| {
            path.last() == Some(name) && !["crate", "super"].contains(&path[0].as_str())
        };
        self.resolve(module, &self.paths_in(module).into_iter().find(is_import)?)
    }

    /// Each module that a file needs, with the path that it uses. A name that it only passes on is no need of its own.
    fn needs(&self, module: &Module) -> Vec<(Module, Module)> {
        let tokens = &self.0[module];
        let is_passed_on = |name: &String| {
            let statements = tokens
                .split(|token| token == ";")
                .filter(|it| it.contains(name));
            statements
                .into_iter()
                .all(|it| it.iter().any(|token| token == "use"))
        };
        let used = self
            .paths_in(module)
            .into_iter()
            .filter(|path| !path.last().is_some_and(is_passed_on));
        used.filter_map(|path| Some((self.resolve(module, &path)?, path)))
            .collect()
    }
}

#[test]
fn no_modules_need_each_other() {
    let mut knots = Vec::new();
    for folder in std::fs::read_dir(root().join("crates")).unwrap() {
        let src = folder.unwrap().path().join("src");
        let file = |path: std::path::PathBuf| {
            let name = path
                .strip_prefix(&src)
                .ok()?
                .to_str()?
                .strip_suffix(".rs")?;
            let parts = name
                .split('/')
                .filter(|part| !["mod", "lib", "main"].contains(part));
            Some((
                parts.map(String::from).collect(),
                tokens(&std::fs::read_to_string(&path).ok()?),
            ))
        };
        let all = Crate(sources(&src).into_iter().filter_map(file).collect());
        let mut edges = Vec::new();
        for from in all.0.keys() {
            for (to, path) in all.needs(from) {
                let fork = from.iter().zip(&to).position(|(a, b)| a != b);
                edges.extend(fork.map(|at| {
                    (
                        from[..=at].to_vec(),
                        to[..=at].to_vec(),
                        format!("{} needs {}", from.join("/"), path.join("::")),
                    )
                }));
            }
        }
        assert!(!edges.is_empty() || all.0.len() < 4, "{}", src.display());
        let reaches = |from: &Module, goal: &Module| {
            let (mut seen, mut at) = (vec![from.clone()], 0);
            while let Some(module) = seen.get(at).cloned() {
                for edge in edges.iter().filter(|edge| edge.0 == module) {
                    seen.extend((!seen.contains(&edge.1)).then(|| edge.1.clone()));
                }
                at += 1;
            }
            seen.contains(goal)
        };
        let knotted = edges.iter().filter(|edge| reaches(&edge.1, &edge.0));
        knots.extend(knotted.map(|edge| format!("{}/{}", src.display(), edge.2)));
    }
    assert!(knots.is_empty(), "{}", knots.join("\n"));
}
