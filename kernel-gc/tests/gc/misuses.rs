//! What must not compile. In `tests/misuses`, each line that must fail ends in `//~` and a part of
//! its error, and no other line may fail. Whole messages would change with every private type.

use std::{collections::BTreeSet, fs, path::Path, process::Command};

#[test]
fn each_misuse_fails_with_its_own_error() {
    let home = Path::new(env!("CARGO_MANIFEST_DIR"));
    let package = Path::new(env!("CARGO_TARGET_TMPDIR")).join("misuses");
    let mut manifest = format!(
        "package = {{ name = 'misuses', edition = '2024' }}\n\
         dependencies.kernel-gc.path = {home:?}\n\
         [workspace]\n"
    );
    let mut expected = Vec::new();
    for file in fs::read_dir(home.join("tests/misuses")).unwrap() {
        let path = file.unwrap().path();
        manifest += &format!("[[bin]]\nname = {:?}\npath = {path:?}\n", path.file_stem().unwrap());
        for (number, line) in (1..).zip(fs::read_to_string(&path).unwrap().lines()) {
            let place = format!("{}:{number}:", path.display());
            expected.extend(line.split_once("//~ ").map(|(_, part)| (place, part.to_owned())));
        }
    }
    fs::create_dir_all(&package).unwrap();
    fs::write(package.join("Cargo.toml"), manifest).unwrap();
    fs::copy(home.join("../Cargo.lock"), package.join("Cargo.lock")).unwrap();
    let output = Command::new(env!("CARGO"))
        .args(["check", "--offline", "--keep-going", "--message-format=short", "--color=never"])
        .arg("--target-dir=target")
        .current_dir(package)
        .output()
        .unwrap();
    let output = String::from_utf8(output.stderr).unwrap();
    let mut errors = BTreeSet::from_iter(output.lines().filter(|line| line.contains(": error")));
    assert!(!expected.is_empty());
    for (place, part) in expected {
        let here = Vec::from_iter(errors.extract_if(.., |error| error.starts_with(&place)));
        assert!(here.iter().any(|error| error.contains(&part)), "{place} {part}\n\n{output}");
    }
    assert!(errors.is_empty(), "{errors:#?}");
}
