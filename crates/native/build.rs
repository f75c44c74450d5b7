//! Embeds the app. It is built here by Trunk, unless `LOOPSCOPE_DIST` names a folder that holds it already.
//! With `LOOPSCOPE_LIVE`, nothing is embedded, and the binary reads that folder on each request.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io, thread};

use brotli::enc::BrotliEncoderParams;

const TARGET: &str = "wasm32-unknown-unknown";
const SOURCES: [&str; 9] =
    ["Cargo.toml", "Cargo.lock", "Trunk.toml", "index.html", "js", "lessons", "src", "style", "public"];
/// The best compression takes too long on a file larger than this.
const LARGE: usize = 2 << 20;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn main() {
    if let Err(error) = embed() {
        error.to_string().lines().for_each(|line| println!("cargo::error={line}"));
        // Cargo shows what npm and Trunk printed only if the script exits with an error.
        std::process::exit(1);
    }
}

fn embed() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).ok_or("the workspace is missing")?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let [folder, dist] = ["LOOPSCOPE_LIVE", "LOOPSCOPE_DIST"].map(|name| {
        println!("cargo::rerun-if-env-changed={name}");
        env::var_os(name).map(|path| root.join(path))
    });
    let files = match dist {
        _ if folder.is_some() => String::new(),
        Some(dist) => {
            watch(&dist);
            table(&dist, &out)?
        }
        None => table(&trunk(root, &out)?, &out)?,
    };
    let code = format!("const FOLDER: Option<&str> = {folder:?};\nstatic EMBEDDED: &[Embedded] = &[{files}];\n");
    Ok(fs::write(out.join("app.rs"), code)?)
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

/// Builds the app, and returns its folder.
fn trunk(root: &Path, out: &Path) -> Result<PathBuf> {
    SOURCES.iter().for_each(|source| watch(&root.join(source)));
    for entry in fs::read_dir(root.join("crates"))?.flatten().filter(|entry| entry.file_name() != "native") {
        watch(&entry.path());
    }
    let has_packages = root.join("node_modules/@jitl").is_dir();
    require_tools(has_packages)?;
    if !has_packages
        && !Command::new("npm").args(["ci", "--omit=dev"]).current_dir(root).stdout(io::stderr()).status()?.success()
    {
        return Err("`npm ci` couldn't get the app's JavaScript packages. Its reason is below.".into());
    }
    let dist = out.join("dist");
    let mut trunk = Command::new("trunk");
    trunk.args(["build", "--release", "--dist"]).arg(&dist).current_dir(root).stdout(io::stderr());
    // The outer cargo holds the lock on its own directory, and its flags and Clippy are meant for the binary.
    trunk.env("CARGO_TARGET_DIR", out.ancestors().nth(4).unwrap_or(out).join("app"));
    trunk.env_remove("CARGO_ENCODED_RUSTFLAGS").env_remove("RUSTC_WORKSPACE_WRAPPER");
    if trunk.status()?.success() { Ok(dist) } else { Err(why_trunk_failed(root)?.into()) }
}

/// What `program --version` prints, if it runs.
fn version(program: &str) -> Option<String> {
    let output = Command::new(program).arg("--version").output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().into())
}

/// Names every missing tool at once, before the app's long build.
fn require_tools(has_packages: bool) -> Result<()> {
    let libraries = Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", TARGET]).output()?;
    let mut missing = String::new();
    if !Path::new(String::from_utf8(libraries.stdout)?.trim()).is_dir() {
        missing += &format!("Rust's {TARGET} target is missing. Run `rustup target add {TARGET}`.\n");
    }
    if version("trunk").is_none() {
        missing += "Trunk isn't on PATH. Run `cargo install trunk --locked`.\n";
    }
    if !has_packages && version("npm").is_none() {
        missing += "npm isn't on PATH. Install Node.js 20.19 or later (https://nodejs.org).\n";
    }
    if missing.is_empty() {
        Ok(())
    } else {
        Err((missing + "In a checkout, `./dev build` gets the target and Trunk.").into())
    }
}

/// Trunk downloads its two helpers where it can, so their absence matters only once it has failed.
fn why_trunk_failed(root: &Path) -> Result<String> {
    let lock = fs::read_to_string(root.join("Cargo.lock"))?;
    let mut after_name = lock.lines().skip_while(|line| *line != r#"name = "wasm-bindgen""#).skip(1);
    let wanted = after_name.next().and_then(|line| line.split('"').nth(1)).ok_or("Cargo.lock has no wasm-bindgen")?;
    let mut why = "Trunk couldn't build the app. Its reason is below.\n".to_owned();
    if !version("wasm-bindgen").is_some_and(|found| found.split(' ').any(|word| word == wanted)) {
        why += &format!(
            "wasm-bindgen {wanted} isn't on PATH. If Trunk can't download it, \
             run `cargo install wasm-bindgen-cli --version {wanted} --locked`.\n"
        );
    }
    if version("wasm-opt").is_none() {
        why += "wasm-opt isn't on PATH. If Trunk can't download it, install binaryen from Homebrew or conda-forge.\n";
    }
    Ok(why)
}

/// The files of `dist` as Rust source, each compressed on a thread of its own.
fn table(dist: &Path, out: &Path) -> Result<String> {
    if !dist.join("index.html").is_file() {
        return Err(format!(
            "{} has no index.html. Run `trunk build --release`, or unset LOOPSCOPE_DIST.",
            dist.display()
        )
        .into());
    }
    let entries = walkdir::WalkDir::new(dist).sort_by_file_name().into_iter().collect::<walkdir::Result<Vec<_>>>()?;
    thread::scope(|scope| {
        let files = entries.iter().filter(|entry| entry.path().is_file()).enumerate();
        let rows: Vec<_> = files
            .map(|(index, file)| scope.spawn(move || row(dist, file.path(), &out.join(format!("{index}.br")))))
            .collect();
        rows.into_iter().map(|row| row.join().expect("compression doesn't panic")).collect()
    })
}

fn row(dist: &Path, file: &Path, compressed: &Path) -> Result<String> {
    let bytes = fs::read(file)?;
    let quality = if bytes.len() > LARGE { 9 } else { 11 };
    let settings = BrotliEncoderParams { quality, size_hint: bytes.len(), ..Default::default() };
    brotli::BrotliCompress(&mut bytes.as_slice(), &mut fs::File::create(compressed)?, &settings)?;
    let path = file.strip_prefix(dist)?.to_string_lossy().replace('\\', "/");
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(&bytes);
    Ok(format!(
        "Embedded {{ path: {path:?}, hash: {hash}, plain: include_bytes!({file:?}), brotli: include_bytes!({compressed:?}) }},\n"
    ))
}
