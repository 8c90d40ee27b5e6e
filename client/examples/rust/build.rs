const PROTOS: &str = "../../../proto";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed={PROTOS}");
    // protox is a compiler in Rust, so no protoc has to be installed.
    let descriptors = protox::compile(["kubeverdict/v1/service.proto"], [PROTOS])?;
    tonic_prost_build::configure()
        .build_server(false)
        .include_file("protos.rs")
        .compile_fds(descriptors)?;
    Ok(())
}
