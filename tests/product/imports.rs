//! Imports point one way between the folders, and the loose files, of every crate.

use proc_macro2::{TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// In these crates a folder imports only from those before it.
const ORDERS: &[(&str, &str)] = &[
    (
        ".",
        "base table geometry clusters input settings backend result tracker output simulate evaluate align calibrate refit report cli",
    ),
    (
        "core",
        "math data detector config propagation index plan clustering vertexing finding fitting secondary observer",
    ),
    ("align", "algebra bodies elimination group residuals records equations solver modes"),
    ("cpu", "execution clustering index vertexing finding fitting overlaps secondary batch"),
];

/// For each module at the root of a crate, the others that it names.
type Imports = BTreeMap<String, BTreeSet<String>>;

fn tokens(stream: TokenStream) -> Vec<TokenTree> {
    stream.into_iter().collect()
}

fn is(token: &TokenTree, text: &str) -> bool {
    !matches!(token, TokenTree::Group(_)) && token.to_string() == text
}

/// Collects the names that code, `depth` modules below its crate's root, takes from that root.
fn names_from_root(code: &[TokenTree], depth: usize, names: &mut BTreeSet<String>) {
    for (place, token) in code.iter().enumerate() {
        if let TokenTree::Group(group) = token {
            let is_module = place >= 2 && is(&code[place - 2], "mod");
            names_from_root(&tokens(group.stream()), depth + usize::from(is_module), names);
        }
        // A step of a path is a name and two colons.
        let steps = code[place..].chunks_exact(3).take_while(|step| is(&step[1], ":") && is(&step[2], ":"));
        let up = steps.take_while(|step| is(&step[0], "super") || is(&step[0], "crate")).count();
        match code.get(place + 3 * up).filter(|_| up == depth || up == 1 && is(token, "crate")) {
            Some(TokenTree::Group(list)) => {
                let list = tokens(list.stream());
                names.extend(
                    list.split(|token| is(token, ",")).flat_map(<[_]>::first).map(ToString::to_string),
                );
            }
            name => names.extend(name.map(ToString::to_string)),
        }
    }
}

fn read(path: &Path, depth: usize, names: &mut BTreeSet<String>) {
    if path.is_dir() {
        fs::read_dir(path).unwrap().for_each(|entry| read(&entry.unwrap().path(), depth + 1, names));
    } else if path.extension().is_some_and(|ending| ending == "rs") {
        let code = tokens(fs::read_to_string(path).unwrap().parse().unwrap());
        names_from_root(&code, depth - usize::from(path.ends_with("mod.rs")), names);
    }
}

fn imports(source: &Path) -> Imports {
    let mut named = Imports::new();
    for path in fs::read_dir(source).unwrap().map(|entry| entry.unwrap().path()) {
        read(&path, 1, named.entry(path.file_stem().unwrap().to_str().unwrap().into()).or_default());
    }
    // A name that the root hands on belongs to the module that it comes from.
    let root = fs::read_to_string(source.join("lib.rs")).unwrap_or_default();
    let mut owners: BTreeMap<&str, &str> = named.keys().map(|module| (&**module, &**module)).collect();
    for statement in root.split("use ").skip(1).filter_map(|rest| rest.split(';').next()) {
        let mut words = statement.split(|c: char| !c.is_alphanumeric() && c != '_');
        if let Some(module) = words.next().filter(|&module| named.contains_key(module)) {
            words.for_each(|word| _ = owners.entry(word).or_insert(module));
        }
    }
    let others = |(module, names): (&String, &BTreeSet<String>)| {
        let owners = names.iter().filter_map(|name| owners.get(&**name)).filter(|&owner| owner != module);
        (module.clone(), owners.map(ToString::to_string).collect())
    };
    named.iter().map(others).collect()
}

/// What is left when the modules that are on no circle are taken away.
fn circles(mut imports: Imports) -> Imports {
    loop {
        let before = imports.clone();
        imports.retain(|module, used| {
            used.retain(|other| before.contains_key(other));
            !used.is_empty() && before.values().any(|used| used.contains(module))
        });
        if imports == before {
            return imports;
        }
    }
}

#[test]
fn imports_point_one_way_in_every_crate() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let manifest: toml::Table = fs::read_to_string(root.join("Cargo.toml")).unwrap().parse().unwrap();
    let members = manifest["workspace"]["members"].as_array().unwrap().iter().flat_map(toml::Value::as_str);
    let mut faults = Vec::new();
    for member in members.chain(["."]).filter(|member| root.join(member).join("src").exists()) {
        let imports = imports(&root.join(member).join("src"));
        let order = ORDERS.iter().find(|(name, _)| *name == member).map_or("", |(_, order)| order);
        for (place, folder) in order.split_whitespace().enumerate() {
            let later = order.split_whitespace().skip(place).filter(|&later| imports[folder].contains(later));
            faults.extend(later.map(|later| format!("{member}: {folder} imports from {later}")));
        }
        faults.extend(
            circles(imports).iter().map(|(from, to)| format!("{member}: circle of {from} and {to:?}")),
        );
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_circle_is_found_through_any_form_of_path() {
    let desk = crate::support::Desk::new();
    desk.write("lib.rs", "mod a; mod b; mod c; mod d; pub use c::{inner::Thing};");
    desk.write("a.rs", "use crate::{b::B, d};");
    desk.write("b/mod.rs", "mod deep; mod tests { use super::a; }");
    desk.write("b/deep.rs", "fn f() { vec![super::super::Thing] }");
    desk.write("c/mod.rs", "use super::a::A;");
    desk.write("d.rs", "// crate::a\npub(crate) fn a() {}");
    let found = circles(imports(&desk.path("")));
    assert_eq!(format!("{found:?}"), r#"{"a": {"b"}, "b": {"c"}, "c": {"a"}}"#);
}
