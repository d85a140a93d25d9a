//! Generates the service from adapter.proto, which prost can read only as proto3.
use std::{env, error::Error, fs, path::PathBuf};

const PROTO: &str = "../proto/adapter.proto";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={PROTO}");
    let proto3 = fs::read_to_string(PROTO)?
        .replace(r#"edition = "2023";"#, r#"syntax = "proto3";"#)
        .replace("option features.", "// option features.")
        // A screen or another process's words need not be UTF-8, and bytes are the same on the wire.
        .replace("string screen =", "bytes screen =")
        .replace("string argv = 4", "bytes argv = 4")
        .replace("string folder = 5", "bytes folder = 5");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("adapter.proto"), proto3)?;
    tonic_prost_build::configure()
        .build_client(false)
        .generate_default_stubs(true)
        .compile_fds(protox::compile(["adapter.proto"], [out])?)?;
    Ok(())
}
