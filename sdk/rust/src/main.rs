//! How an adapter starts and ends: see docs/reference/protocol.md.
mod adapter;
mod pb {
    tonic::include_proto!("mam.adapter.v1");
}

use std::{env, error::Error, os::unix::process::parent_id, process, thread, time::Duration};

use tokio::net::UnixListener;
use tokio_stream::wrappers::UnixListenerStream;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    if env::var("MAM_PLUGIN").as_deref() != Ok("adapter") {
        return Err("this is an agent adapter for mam, which starts it when it is needed".into());
    }
    let host: u32 = env::var("MAM_HOST_PID")?.parse()?;
    thread::spawn(move || {
        while parent_id() == host {
            thread::sleep(Duration::from_millis(500));
        }
        process::exit(1);
    });

    let socket = format!("{}/adapter", env::var("PLUGIN_UNIX_SOCKET_DIR")?);
    let calls = UnixListenerStream::new(UnixListener::bind(&socket)?);
    println!("1|1|unix|{socket}|grpc");
    let service = pb::adapter_server::AdapterServer::new(adapter::Example).max_decoding_message_size(256 << 20);
    tonic::transport::Server::builder().serve_with_incoming(service, calls).await?;
    Ok(())
}
