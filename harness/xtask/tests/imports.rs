//! The modules of `harness/src` keep the order of docs/architecture.md, and no files form a cycle.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// A module's or an item's path from the crate's root.
type Name = Vec<String>;

/// The paths that one file names.
#[derive(Default)]
struct Source {
    /// In its own code and imports.
    used: Vec<Name>,
    /// In any `use`. Only these can offer an item to other files.
    imported: Vec<Name>,
    /// The identifiers in its own code.
    words: BTreeSet<String>,
}

impl Source {
    fn read(&mut self, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        let mut rest = &tokens[..];
        while let [first, after @ ..] = rest {
            let is = |token: &TokenTree, word: &str| token.to_string() == word;
            if let TokenTree::Ident(word) = first {
                self.words.insert(word.to_string());
            }
            rest = match (first, after) {
                (TokenTree::Ident(word), [name, _, after @ ..])
                    if word == "mod" && is(name, "tests") =>
                {
                    after
                }
                // A `pub use` offers an item, and needs it only if the code names it too.
                (
                    TokenTree::Ident(word),
                    [TokenTree::Group(_), keyword, after @ ..] | [keyword, after @ ..],
                ) if word == "pub" && is(keyword, "use") => {
                    path(after, Name::new(), &mut self.imported)
                }
                (TokenTree::Ident(word), _) if word == "use" => {
                    path(after, Name::new(), &mut self.imported);
                    path(after, Name::new(), &mut self.used)
                }
                (TokenTree::Ident(_), [colon, again, ..]) if is(colon, ":") && is(again, ":") => {
                    path(rest, Name::new(), &mut self.used)
                }
                (TokenTree::Group(group), _) => {
                    self.read(group.stream());
                    after
                }
                _ => after,
            };
        }
    }
}

/// Reads `a::b` or `a::{b, c::d}` from the start of `tokens`, and returns what follows.
fn path<'a>(tokens: &'a [TokenTree], mut name: Name, found: &mut Vec<Name>) -> &'a [TokenTree] {
    match tokens {
        [TokenTree::Ident(step), TokenTree::Punct(one), TokenTree::Punct(two), rest @ ..]
            if (one.as_char(), two.as_char()) == (':', ':') =>
        {
            name.push(step.to_string());
            path(rest, name, found)
        }
        [TokenTree::Group(group), rest @ ..] if group.delimiter() == Delimiter::Brace => {
            let items = Vec::from_iter(group.stream());
            for item in items.split(|token| token.to_string() == ",").filter(|it| !it.is_empty()) {
                path(item, name.clone(), found);
            }
            rest
        }
        [last, rest @ ..] => {
            name.push(last.to_string());
            found.push(name);
            rest
        }
        [] => tokens,
    }
}

struct Crate(BTreeMap<Name, Source>);

impl Crate {
    /// From each file's path under `src`, and its text.
    fn new(files: impl IntoIterator<Item = (String, String)>) -> Self {
        let module = |(file, text): (String, String)| {
            let steps = file.trim_end_matches(".rs").split('/').map(String::from);
            let mut source = Source::default();
            source.read(text.parse().unwrap());
            (steps.filter(|step| step != "mod" && step != "lib").collect(), source)
        };
        let is_product =
            |(name, _): &(Name, _)| !name.iter().any(|it| it == "tests" || it == "main");
        Self(files.into_iter().map(module).filter(is_product).collect())
    }

    /// The file that defines what `from` calls `path`, unless another crate does.
    fn home(&self, from: &Name, path: &[String]) -> Option<Name> {
        let (first, rest) = path.split_first()?;
        let child = [&from[..], std::slice::from_ref(first)].concat();
        let mut module = match first.as_str() {
            "crate" => Name::new(),
            "self" => from.clone(),
            "super" => from.split_last()?.1.to_vec(),
            _ => self.0.contains_key(&child).then_some(child)?,
        };
        let Some(next) = rest.first() else { return Some(module) };
        if self.0.contains_key(&[&module[..], std::slice::from_ref(next)].concat())
            || next == "super"
        {
            return self.home(&module, rest);
        }
        if let Some(import) = self.0[&module].imported.iter().find(|it| it.last() == Some(next)) {
            module = self.home(&module, import)?;
        }
        Some(module)
    }

    fn imports(&self) -> BTreeSet<(Name, Name)> {
        let of = |(from, source): (&Name, &Source)| {
            let is_named = |path: &&Name| path.last().is_some_and(|it| source.words.contains(it));
            let paths = source.used.iter().chain(source.imported.iter().filter(is_named));
            let homes = paths.filter_map(|path| self.home(from, path));
            Vec::from_iter(homes.filter(|to| to != from).map(|to| (from.clone(), to)))
        };
        self.0.iter().flat_map(of).collect()
    }

    /// The imports of a module that comes later in `order`. The crate's root comes last.
    fn backward_imports(&self, order: &[&str]) -> Vec<String> {
        let rank = |name: &Name| match name.first() {
            None => order.len(),
            Some(top) => order.iter().position(|listed| listed == top).unwrap(),
        };
        self.imports().iter().filter(|(from, to)| rank(from) < rank(to)).map(in_words).collect()
    }

    /// The imports that lie on a cycle.
    fn cyclic_imports(&self) -> Vec<String> {
        let imports = self.imports();
        let leads_back = |(from, to): &&(Name, Name)| {
            let (mut seen, mut next) = (BTreeSet::new(), vec![to]);
            while let Some(file) = next.pop() {
                let onward = imports.iter().filter(|(it, _)| it == file).map(|(_, to)| to);
                next.extend(onward.filter(|&to| seen.insert(to)));
            }
            seen.contains(from)
        };
        imports.iter().filter(leads_back).map(in_words).collect()
    }
}

fn in_words((from, to): &(Name, Name)) -> String {
    format!(
        "{} imports {}",
        from.join("::"),
        if to.is_empty() { "lib".into() } else { to.join("::") }
    )
}

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn harness() -> Crate {
    let (root, mut files) = (repository("harness/src"), Vec::new());
    let mut paths = vec![root.clone()];
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            let name = path.strip_prefix(&root).unwrap().display().to_string();
            files.push((name, fs::read_to_string(path).unwrap()));
        }
    }
    Crate::new(files)
}

#[test]
fn no_module_imports_one_that_comes_after_it() {
    let page = fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let section = page.split("\n## ").find(|it| it.starts_with("The order of modules")).unwrap();
    let cells = section.lines().filter_map(|row| row.strip_prefix('|')?.split('|').next());
    let order: Vec<&str> = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    let harness = harness();
    let modules = BTreeSet::from_iter(harness.0.keys().filter_map(|it| Some(it.first()?.as_str())));
    assert_eq!(modules, order.iter().copied().collect(), "docs/architecture.md lists each module");
    assert_eq!(harness.backward_imports(&order), [""; 0]);
}

#[test]
fn no_files_import_each_other() {
    let imports = harness().cyclic_imports();
    assert!(imports.is_empty(), "move what they share into its own file:\n{}", imports.join("\n"));
}

#[test]
fn imports_are_followed_through_groups_and_re_exports() {
    let files = [
        ("lib.rs", "pub use high::Thing; pub use low::go; fn main() { go() }"),
        ("low.rs", "use crate::{Thing, other::{self}}; // crate::high"),
        ("high/mod.rs", "pub(crate) use inner::Thing; fn go() {} mod tests { use crate::low; }"),
        ("high/inner.rs", "fn call() { super::go(); super::super::other::go() }"),
        ("other.rs", "fn go() { crate::low::go() }"),
    ];
    let sample = Crate::new(files.map(|(file, text)| (file.into(), text.into())));
    let from_root = sample.imports().into_iter().filter(|(from, _)| from.is_empty());
    assert_eq!(Vec::from_iter(from_root.map(|(_, to)| to)), [["low"]]);
    assert_eq!(sample.backward_imports(&["low", "other", "high"]).len(), 2);
    let cycle = ["high::inner imports other", "low imports high::inner", "low imports other"];
    assert_eq!(sample.cyclic_imports(), [&cycle[..], &["other imports low"]].concat());
}
