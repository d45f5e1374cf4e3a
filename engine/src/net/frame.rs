//! Frames on a socket: two little-endian `u32` lengths, a postcard header, and a block's bytes.
//!
//! A block's bytes bypass the serializer, and are read straight into the buffer that keeps them.

use std::{
    io::{self, Read, Write},
    net::SocketAddr,
    time::Duration,
};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::{
    MAX_BLOCK_SIZE,
    fault::FaultKind,
    ids::ExecutorId,
    protocol::{MAX_MESSAGE, Message, Reply},
};

/// A long frame is read this much at a time, so that a length alone cannot claim much memory.
const PIECE: usize = 4 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Frame {
    Message(Message),
    /// Where a peer listens.
    Address(ExecutorId, SocketAddr),
    /// A fault that the executor inflicts on its own sockets.
    Disturb(FaultKind, Duration),
}

impl Frame {
    fn payload(&mut self) -> Option<&mut Bytes> {
        match self {
            Self::Message(Message::Reply(Reply::Block { block, .. })) => Some(block.bytes_mut()),
            _ => None,
        }
    }

    /// Returns how many bytes it wrote.
    pub fn write(mut self, sink: &mut impl Write) -> io::Result<usize> {
        let payload = self.payload().map(std::mem::take).unwrap_or_default();
        // Sized first, since a header that carries a table would leave its outgrown buffers behind.
        let size = postcard::serialize_with_flavor(&self, postcard::ser_flavors::Size::default());
        let header = Vec::with_capacity(size.map_err(io::Error::other)?);
        let header = postcard::to_io(&self, header).map_err(io::Error::other)?;
        check_lengths(header.len(), payload.len())?;
        sink.write_all(&(header.len() as u32).to_le_bytes())?;
        sink.write_all(&(payload.len() as u32).to_le_bytes())?;
        sink.write_all(&header)?;
        sink.write_all(&payload)?;
        Ok(8 + header.len() + payload.len())
    }

    /// Calls `progress` between the pieces of a long frame.
    pub fn read(source: &mut impl Read, progress: &mut impl FnMut()) -> io::Result<Self> {
        let mut lengths = [[0; 4]; 2];
        source.read_exact(lengths.as_flattened_mut())?;
        let [header, payload] = lengths.map(|length| u32::from_le_bytes(length) as usize);
        check_lengths(header, payload)?;
        let header = read_bytes(source, header, progress)?;
        let (mut frame, rest) =
            postcard::take_from_bytes::<Self>(&header).map_err(io::Error::other)?;
        match frame.payload() {
            Some(bytes) if rest.is_empty() => {
                *bytes = read_bytes(source, payload, progress)?.into()
            }
            None if rest.is_empty() && payload == 0 => {}
            _ => return Err(io::Error::other("a frame has bytes to spare")),
        }
        Ok(frame)
    }
}

fn check_lengths(header: usize, payload: usize) -> io::Result<()> {
    match header <= MAX_MESSAGE && payload as u64 <= MAX_BLOCK_SIZE {
        true => Ok(()),
        false => Err(io::Error::other("a frame is longer than the limit")),
    }
}

fn read_bytes(
    source: &mut impl Read,
    length: usize,
    progress: &mut impl FnMut(),
) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length.min(PIECE));
    loop {
        let piece = (length - bytes.len()).min(PIECE);
        if source.take(piece as u64).read_to_end(&mut bytes)? < piece {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if bytes.len() == length {
            return Ok(bytes);
        }
        progress();
        bytes.reserve_exact(length - bytes.len());
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;
    use crate::{BroadcastId, Compression, broadcast::Block, protocol::Report};

    fn frames() -> impl Strategy<Value = Frame> {
        let block = (any::<u32>(), any::<Vec<u8>>()).prop_map(|(index, bytes)| {
            let block = Block::pack(bytes.into(), Compression::Lz4).unwrap();
            Message::Reply(Reply::Block { broadcast: BroadcastId(1), index, block })
        });
        let need = any::<u64>().prop_map(|id| Message::Report(Report::Need(BroadcastId(id))));
        prop_oneof![block, need].prop_map(Frame::Message)
    }

    fn read(wire: &mut &[u8]) -> io::Result<Frame> {
        Frame::read(wire, &mut || {})
    }

    fn written(frames: &[Frame]) -> Vec<u8> {
        let mut wire = Vec::new();
        let counted: usize =
            frames.iter().map(|frame| frame.clone().write(&mut wire).unwrap()).sum();
        assert_eq!(counted, wire.len());
        wire
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn frames_come_back_as_they_were_written(frames in prop::collection::vec(frames(), 0..5)) {
            let wire = written(&frames);
            let mut unread = &wire[..];
            for frame in frames {
                prop_assert_eq!(read(&mut unread).unwrap(), frame);
            }
            prop_assert!(unread.is_empty());
        }

        #[test]
        fn a_frame_that_is_cut_short_is_an_error(frame in frames(), cut in any::<prop::sample::Index>()) {
            let wire = written(&[frame]);
            prop_assert!(read(&mut &wire[..cut.index(wire.len())]).is_err());
        }

        #[test]
        fn a_wrong_byte_never_yields_the_same_frame(frame in frames(), at in any::<prop::sample::Index>(), flip in 1..=255u8) {
            let mut wire = written(std::slice::from_ref(&frame));
            *at.get_mut(&mut wire) ^= flip;
            prop_assert_ne!(read(&mut &wire[..]).ok(), Some(frame));
        }
    }

    #[test]
    fn a_huge_length_is_refused_before_anything_is_read() {
        for lengths in [[0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0], [1, 0, 0, 0, 0xff, 0xff, 0xff, 0xff]]
        {
            let error =
                Frame::read(&mut lengths.chain(io::repeat(0)), &mut || panic!("it read on"))
                    .unwrap_err();
            assert_eq!(error.to_string(), "a frame is longer than the limit");
        }
    }
}
