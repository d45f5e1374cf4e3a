//! The fixed-size greeting with which a connection proves that it belongs to this cluster.

use std::{
    io::{self, Read, Write},
    net::TcpStream,
    time::Duration,
};

use bytes::{Buf, BufMut};

use crate::ids::ExecutorId;

pub(super) type Secret = [u8; 32];

const LENGTH: usize = size_of::<Secret>() + 12;
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Greeting {
    pub executor: ExecutorId,
    /// To the driver, the port on which the executor serves peers. To a peer, how many
    /// connections the executor has opened, so that the peer can tell which is the newest.
    pub number: u32,
}

impl Greeting {
    pub fn send(self, mut stream: &TcpStream, secret: &Secret) -> io::Result<()> {
        let mut bytes = secret.to_vec();
        [self.executor.slot, self.executor.generation, self.number]
            .into_iter()
            .for_each(|field| bytes.put_u32_le(field));
        stream.set_nodelay(true)?;
        stream.write_all(&bytes)
    }

    pub fn expect(mut stream: &TcpStream, secret: &Secret) -> io::Result<Self> {
        let mut bytes = [0; LENGTH];
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.read_exact(&mut bytes)?;
        let (claimed, mut fields) = bytes.split_at(secret.len());
        // Every byte is looked at, so the time taken says nothing about where they differ.
        if claimed
            .iter()
            .zip(secret)
            .fold(0, |difference, (left, right)| difference | (left ^ right))
            != 0
        {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        stream.set_read_timeout(None)?;
        stream.set_nodelay(true)?;
        let executor = ExecutorId { slot: fields.get_u32_le(), generation: fields.get_u32_le() };
        Ok(Self { executor, number: fields.get_u32_le() })
    }
}
