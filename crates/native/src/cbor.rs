//! The encoding of a WebSocket's frames, at both of its ends.

use serde::Serialize;
use serde::de::DeserializeOwned;

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).expect("frames are plain data");
    bytes
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    ciborium::from_reader(bytes).map_err(|error| match error {
        ciborium::de::Error::Semantic(_, why) => why,
        _ => "it isn't CBOR, or is nested too deeply".into(),
    })
}

#[cfg(test)]
mod tests {
    use protocol::Command;

    use super::*;

    #[test]
    fn damaged_frames_are_errors() {
        let mut random = fastrand::Rng::with_seed(3);
        let whole = encode(&Command::Key(serde_json::json!({"name": [1.5, null]}), "key".into()));
        for _ in 0..5000 {
            let mut bytes = whole.clone();
            bytes[random.usize(..whole.len())] = random.u8(..);
            let _ = decode::<Command>(&bytes);
            assert!(decode::<Command>(&whole[..random.usize(..whole.len())]).is_err());
        }
        assert!(decode::<serde_json::Value>(&[0x81; 100_000]).is_err());
    }
}
