//! Runs a Lua file on piccolo. Nothing here knows of kernel-gc.

use piccolo::{Closure, Executor, Lua};
use std::{env, error::Error, fs, path::Path, process::ExitCode};

fn run(path: &Path) -> Result<(), Box<dyn Error>> {
    let source = fs::read(path)?;
    let source = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&source);
    let mut lua = Lua::full();
    let script = lua.try_enter(|ctx| {
        let main = Closure::load(ctx, path.to_str(), piccolo::io::buffered_read(source)?)?;
        Ok(ctx.stash(Executor::start(ctx, main.into(), ())))
    })?;
    Ok(lua.execute(&script)?)
}

fn main() -> ExitCode {
    let [_, path] = &env::args_os().collect::<Vec<_>>()[..] else {
        eprintln!("usage: lua FILE");
        return ExitCode::from(2);
    };
    let Err(error) = run(path.as_ref()) else { return ExitCode::SUCCESS };
    eprintln!("{}: {error}", path.display());
    ExitCode::FAILURE
}
