//! Tests that strangers and broken peers are dropped, and that the cluster carries on.

use std::{
    io::{Read, Write},
    net::{SocketAddr, TcpStream},
    time::Duration,
};

use super::handshake::{Greeting, Secret};
use crate::{Blank, BroadcastOptions, Cluster, Config, Launcher, Registry, ids::ExecutorId};

const STRANGER: Greeting = Greeting { executor: ExecutorId { slot: 9, generation: 0 }, number: 1 };
const HUGE_LENGTHS: [u8; 8] = [0xff; 8];

fn is_dropped(address: SocketAddr, secret: &Secret, then: &[u8], patience: Duration) -> bool {
    let mut stream = TcpStream::connect(address).unwrap();
    STRANGER.send(&stream, secret).unwrap();
    let _ = stream.write_all(then);
    stream.set_read_timeout(Some(patience)).unwrap();
    !stream.read(&mut [0]).is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock)
}

#[test]
fn a_connection_without_the_secret_or_with_a_huge_length_is_dropped() {
    let cluster = Cluster::start(Config::default(), Registry::new(), Launcher::Threads).unwrap();
    let net = cluster.net.as_ref().unwrap();
    let (peers, patience) = (net.peer_addresses(), Duration::from_secs(20));
    let mut almost = net.secret;
    almost[31] ^= 1;

    assert!(!is_dropped(peers[0], &net.secret, &[], Duration::from_millis(100)), "a peer stays");
    for address in [net.address, peers[0], peers[1]] {
        assert!(is_dropped(address, &almost, &[], patience));
        assert!(is_dropped(address, &net.secret, &HUGE_LENGTHS, patience));
        assert!(is_dropped(address, &net.secret, b"\x04\0\0\0\0\0\0\0junk", patience));
    }
    let _silent = TcpStream::connect(net.address).unwrap();

    let broadcast = cluster.broadcast(&Blank(1 << 20), BroadcastOptions::default()).unwrap();
    let spread = cluster.wait_for(&broadcast).unwrap();
    assert_eq!((spread.driver_bytes, spread.peer_bytes), (1 << 20, 1 << 20));
    assert_eq!(net.peer_addresses(), peers, "no executor was replaced");
}
