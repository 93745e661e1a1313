//! The public API of the libraries, one signature to a line in `tests/promised/`.
//!
//! `FERRELM_PIN=interface cargo test -p ferrelm-tests public_api` accepts additions, and never a
//! removal or a change. The lint `unreachable_pub` makes `pub` mean public. What is `#[doc(hidden)]`
//! only crosses the crates of this workspace, and is not promised.

use std::{collections::BTreeSet, fs, path::Path};

use quote::{ToTokens, quote};
use syn::{Attribute, FnArg, ImplItem, Item, Signature, TraitItem, UseTree, Visibility};

use crate::support::{root, sources};

const LIBRARIES: [&str; 6] = ["linalg-core", "elm", "ncelm", "csvd", "table", "ferrelm"];

fn text(tokens: impl ToTokens) -> String {
    let tight = [
        (" :: ", "::"),
        (" < ", "<"),
        ("< ", "<"),
        (" >", ">"),
        (" ,", ","),
        ("& ", "&"),
        (" : ", ": "),
        (" (", "("),
        ("# ", "#"),
        (",)", ")"),
        ("->", "-> "),
        ("  ", " "),
    ];
    let spaced = tokens.to_token_stream().to_string().replace('\n', " ");
    tight
        .iter()
        .fold(spaced, |text, (from, to)| text.replace(from, to))
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

fn has_hidden(attributes: &[Attribute]) -> bool {
    attributes
        .iter()
        .any(|attribute| text(&attribute.meta) == "doc(hidden)")
}

fn is_hidden(item: &Item) -> bool {
    has_hidden(match item {
        Item::Const(item) => &item.attrs,
        Item::Enum(item) => &item.attrs,
        Item::Fn(item) => &item.attrs,
        Item::Impl(item) => &item.attrs,
        Item::Mod(item) => &item.attrs,
        Item::Struct(item) => &item.attrs,
        Item::Trait(item) => &item.attrs,
        Item::Type(item) => &item.attrs,
        Item::Use(item) => &item.attrs,
        _ => return false,
    })
}

/// Without the names of the arguments, which no caller sees.
fn signature(signature: &Signature) -> String {
    let Signature {
        constness,
        ident,
        generics,
        output,
        ..
    } = signature;
    let arguments = signature.inputs.iter().map(|argument| match argument {
        FnArg::Receiver(receiver) => &receiver.ty,
        FnArg::Typed(typed) => &typed.ty,
    });
    let bounds = &generics.where_clause;
    text(quote!(#constness fn #ident #generics (#(#arguments),*) #output #bounds))
}

fn leaves(tree: &UseTree) -> Vec<String> {
    match tree {
        UseTree::Path(path) => leaves(&path.tree)
            .into_iter()
            .map(|leaf| {
                if leaf == "self" {
                    path.ident.to_string()
                } else {
                    leaf
                }
            })
            .collect(),
        UseTree::Group(group) => group.items.iter().flat_map(leaves).collect(),
        UseTree::Rename(rename) => vec![rename.rename.to_string()],
        other => vec![text(other)],
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

fn declared_type(item: &Item) -> Option<(String, bool)> {
    let (ident, visibility) = match item {
        Item::Struct(item) => (&item.ident, &item.vis),
        Item::Enum(item) => (&item.ident, &item.vis),
        Item::Trait(item) => (&item.ident, &item.vis),
        _ => return None,
    };
    Some((ident.to_string(), is_public(visibility) && !is_hidden(item)))
}

/// A type, and what it derives. Whether it is exhaustive is part of its line, so that cannot change.
fn type_lines(head: String, attributes: &[Attribute], members: Vec<String>) -> Vec<String> {
    let attributes: Vec<String> = attributes
        .iter()
        .map(|attribute| text(&attribute.meta))
        .collect();
    let derives = attributes
        .iter()
        .filter_map(|attribute| attribute.split_once("derive(")?.1.split(')').next())
        .flat_map(|list| list.split(", "))
        .filter_map(|path| words(path).last());
    let mut lines: Vec<String> = derives
        .map(|name| format!("{head} derives {name}"))
        .collect();
    if attributes
        .iter()
        .any(|attribute| attribute == "non_exhaustive")
    {
        lines.extend(members.iter().map(|member| format!("{head} has {member}")));
        lines.push(format!("{head} is non-exhaustive"));
    } else {
        lines.push(format!("{head} {{{}}}", members.join(", ")));
    }
    lines
}

fn fields<'a>(fields: impl IntoIterator<Item = &'a syn::Field>) -> Vec<String> {
    let field = |syn::Field {
                     ident,
                     colon_token,
                     ty,
                     ..
                 }: &syn::Field| text(quote!(#ident #colon_token #ty));
    fields
        .into_iter()
        .filter(|field| !has_hidden(&field.attrs))
        .map(field)
        .collect()
}

fn lines(module: &str, item: &Item, is_private: impl Fn(&str) -> bool) -> Vec<String> {
    match item {
        Item::Mod(item) if is_public(&item.vis) => vec![format!("mod {module}{}", item.ident)],
        Item::Use(item) if is_public(&item.vis) => leaves(&item.tree)
            .iter()
            .map(|name| format!("use {module}{name}"))
            .collect(),
        Item::Fn(item) if is_public(&item.vis) => vec![signature(&item.sig)],
        Item::Const(item) if is_public(&item.vis) => {
            vec![format!("const {}: {}", item.ident, text(&item.ty))]
        }
        Item::Type(syn::ItemType {
            vis,
            ident,
            generics,
            ty,
            ..
        }) if is_public(vis) => vec![text(quote!(type #ident #generics = #ty))],
        Item::Struct(syn::ItemStruct {
            vis,
            ident,
            generics,
            attrs,
            fields: all,
            ..
        }) if is_public(vis) => type_lines(
            text(quote!(#ident #generics)),
            attrs,
            fields(all.iter().filter(|field| is_public(&field.vis))),
        ),
        Item::Enum(syn::ItemEnum {
            vis,
            ident,
            generics,
            attrs,
            variants,
            ..
        }) if is_public(vis) => {
            let variant = |variant: &syn::Variant| {
                format!("{}({})", variant.ident, fields(&variant.fields).join(", "))
                    .replace("()", "")
            };
            type_lines(
                text(quote!(#ident #generics)),
                attrs,
                variants.iter().map(variant).collect(),
            )
        }
        Item::Trait(item) if is_public(&item.vis) => {
            let member = |member: &TraitItem| match member {
                TraitItem::Fn(method) => signature(&method.sig),
                TraitItem::Const(constant) => constant.ident.to_string(),
                other => text(other),
            };
            type_lines(
                format!("trait {}: {}", item.ident, text(&item.supertraits)),
                &[],
                item.items.iter().map(member).collect(),
            )
        }
        Item::Impl(item) => {
            let (owner, implemented) = (
                text(&item.self_ty),
                item.trait_.as_ref().map(|(_, path, _)| text(path)),
            );
            if words(&owner)
                .chain(implemented.iter().flat_map(|name| words(name)))
                .any(is_private)
            {
                return Vec::new();
            }
            let member = |member: &ImplItem| match member {
                ImplItem::Fn(method) if is_public(&method.vis) && !has_hidden(&method.attrs) => {
                    vec![signature(&method.sig)]
                }
                ImplItem::Const(constant) if is_public(&constant.vis) => {
                    vec![format!("const {}", constant.ident)]
                }
                ImplItem::Macro(invocation) => arguments(&invocation.mac),
                _ => Vec::new(),
            };
            match implemented {
                Some(name) => vec![format!("{owner} implements {name}")],
                None => item
                    .items
                    .iter()
                    .flat_map(member)
                    .map(|member| format!("{owner} {member}"))
                    .collect(),
            }
        }
        Item::Macro(item) if item.mac.path.is_ident("named") => arguments(&item.mac),
        _ => Vec::new(),
    }
}

/// The arguments of a macro that declares setters or an enum, without their docs.
fn arguments(invocation: &syn::Macro) -> Vec<String> {
    let docs = regex_lite::Regex::new(r#"#\[doc = "([^"\\]|\\.)*"\]"#).unwrap();
    let bare = docs.replace_all(&text(&invocation.tokens), "").into_owned();
    let hidden = regex_lite::Regex::new(r"#\[doc\(hidden\)\] *\w+: \w+").unwrap();
    let bare = hidden.replace_all(&bare, "");
    let pairs = regex_lite::Regex::new(r#"\w+( = "\w+"|: \w+)"#).unwrap();
    let first = words(&bare)
        .next()
        .filter(|_| invocation.path.is_ident("named"));
    let owner = first.map_or("sets".into(), |name| format!("{name} has"));
    pairs
        .find_iter(&bare)
        .map(|pair| format!("{owner} {}", pair.as_str()))
        .collect()
}

fn offered(folder: &Path) -> BTreeSet<String> {
    let parse = |path: &Path| {
        syn::parse_file(&fs::read_to_string(path).unwrap())
            .unwrap()
            .items
    };
    let root = parse(&folder.join("lib.rs"));
    let is_in_hidden_module = |path: &Path| {
        let is_its = |name: String| path.with_extension("").starts_with(folder.join(name));
        root.iter().any(|item| matches!(item, Item::Mod(module) if is_hidden(item) && is_its(module.ident.to_string())))
    };
    let (hidden, files): (Vec<_>, Vec<_>) = (sources(folder).into_iter())
        .filter(|path| path.extension().is_some_and(|it| it == "rs"))
        .map(|path| (parse(&path), path))
        .partition(|file| is_in_hidden_module(&file.1));
    let exported = |files: &[(Vec<Item>, _)], all: bool| -> BTreeSet<String> {
        let items = files
            .iter()
            .flat_map(|file| &file.0)
            .filter(|item| all || is_hidden(item));
        let names = |item: &Item| match item {
            Item::Use(item) if is_public(&item.vis) => leaves(&item.tree),
            other => declared_type(other)
                .filter(|found| found.1)
                .into_iter()
                .map(|found| found.0)
                .collect(),
        };
        items.flat_map(names).collect()
    };
    let mut hidden = exported(&hidden, true);
    hidden.extend(exported(&files, false));
    let types: BTreeSet<_> = files
        .iter()
        .flat_map(|file| &file.0)
        .filter_map(declared_type)
        .collect();
    let is_private = |name: &str| {
        hidden.contains(name)
            || types.contains(&(name.into(), false)) && !types.contains(&(name.into(), true))
    };
    let public = |name: &str| {
        root.iter().any(
            |item| matches!(item, Item::Mod(item) if is_public(&item.vis) && item.ident == name),
        )
    };
    let mut offered = BTreeSet::new();
    for (items, path) in &files {
        let top = path
            .strip_prefix(folder)
            .unwrap()
            .iter()
            .next()
            .unwrap()
            .to_str()
            .unwrap()
            .trim_end_matches(".rs");
        let module = if top == "lib" {
            String::new()
        } else {
            format!("{top}::")
        };
        let visible = |item: &&Item| {
            let name = match item {
                Item::Fn(item) => Some(item.sig.ident.to_string()),
                other => declared_type(other).map(|found| found.0),
            };
            (top == "lib" || public(top) || !matches!(item, Item::Use(_) | Item::Mod(_)))
                && !is_hidden(item)
                && name.is_none_or(|name| !hidden.contains(&name))
        };
        offered.extend(
            items
                .iter()
                .filter(visible)
                .flat_map(|item| lines(&module, item, is_private)),
        );
    }
    offered
}

#[test]
fn nothing_promised_is_removed_or_changed_and_all_that_is_public_is_promised() {
    for library in LIBRARIES {
        let mut offered = offered(&root().join("crates").join(library).join("src"));
        let path = root().join(format!("tests/promised/{library}.txt"));
        let promised: BTreeSet<String> = fs::read_to_string(&path)
            .unwrap()
            .lines()
            .map(String::from)
            .collect();
        // A trait that was implemented by hand may now be derived.
        for line in &promised {
            if offered.contains(&line.replace(" implements ", " derives ")) {
                offered.insert(line.clone());
            }
        }
        let lost: Vec<_> = promised.difference(&offered).collect();
        assert!(lost.is_empty(), "{library} has lost or changed {lost:#?}");
        if std::env::var_os("FERRELM_PIN").is_some_and(|value| value == "interface") {
            fs::write(
                path,
                offered
                    .into_iter()
                    .map(|line| line + "\n")
                    .collect::<String>(),
            )
            .unwrap();
        } else {
            let new: Vec<_> = offered.difference(&promised).collect();
            assert!(
                new.is_empty(),
                "{library} has gained {new:#?}; to promise that for good, run `FERRELM_PIN=interface cargo test -p ferrelm-tests public_api`"
            );
        }
    }
}

/// Fitted types can be shared between threads.
const _: () = {
    const fn shared<T: Send + Sync + Clone + 'static>() {}
    shared::<(elm::Elm, elm::OnlineElm, elm::Statistics, ncelm::Ncelm)>();
    shared::<(
        csvd::CrossSvd,
        csvd::Triplets,
        ferrelm::Model,
        ferrelm::learn::Predictor,
    )>();
};

/// Rows can cross `catch_unwind`.
const _: () = {
    const fn unwinds<T: std::panic::UnwindSafe + std::panic::RefUnwindSafe>() {}
    unwinds::<(ferrelm::table::Frame, ferrelm::Batch<'_>)>();
};
