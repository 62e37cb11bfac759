//! The server's side of RFC 9497, ristretto255-SHA512, in verifiable mode. Without the proof a
//! damaged evaluation would lead the client to an empty place, and read as "absent".

use curve25519_dalek::{RistrettoPoint, Scalar};
use rand::{CryptoRng, RngCore};
use sha2::{Digest, Sha512};
use voprf::{BlindedElement, Group, Ristretto255, VoprfServer};

use crate::{Error, Result};

const ELEMENT_BYTES: usize = 32;
const HASH_TO_GROUP_DOMAIN: &[u8] = b"HashToGroup-OPRFV1-\x01-ristretto255-SHA512";

pub struct Oprf {
    server: VoprfServer<Ristretto255>,
    half_secret: Scalar,
}

impl Oprf {
    /// `DeriveKeyPair`.
    pub fn derive(seed: &[u8], info: &[u8]) -> Result<Self> {
        let server = VoprfServer::new_from_seed(seed, info).map_err(|_| Error::DamagedState)?;
        let secret = Ristretto255::deserialize_scalar(&server.serialize()[..ELEMENT_BYTES])
            .map_err(|_| Error::Cryptography)?;
        Ok(Self { server, half_secret: secret * Scalar::from(2u8).invert() })
    }

    pub fn public_key(&self) -> [u8; ELEMENT_BYTES] {
        self.server.get_public_key().compress().to_bytes()
    }

    /// `BlindEvaluate` for elements end to end: the evaluated elements, then one proof for all.
    pub fn blind_evaluate(
        &self,
        blinded: &[u8],
        rng: &mut (impl RngCore + CryptoRng),
    ) -> Result<Vec<u8>> {
        let elements = blinded
            .chunks(ELEMENT_BYTES)
            .map(|element| BlindedElement::deserialize(element).map_err(|_| Error::BadBlindedKey))
            .collect::<Result<Vec<_>>>()?;
        let evaluated =
            self.server.batch_blind_evaluate(rng, &elements).map_err(|_| Error::BadBlindedKey)?;
        let messages = evaluated.messages.iter().flat_map(|message| message.serialize());
        Ok(messages.chain(evaluated.proof.serialize()).collect())
    }

    /// `Evaluate` for many inputs. Encoding a point takes a square root, but encoding its double
    /// takes only an inversion, which a batch shares: so multiply by half the secret.
    pub fn evaluate(&self, inputs: &[impl AsRef<[u8]>]) -> Result<Vec<[u8; 64]>> {
        let halves = inputs
            .iter()
            .map(|input| {
                Ristretto255::hash_to_curve::<Sha512>(&[input.as_ref()], &[HASH_TO_GROUP_DOMAIN])
                    .map(|point| point * self.half_secret)
                    .map_err(|_| Error::Cryptography)
            })
            .collect::<Result<Vec<_>>>()?;
        let elements = RistrettoPoint::double_and_compress_batch(&halves);
        let outputs = inputs.iter().zip(elements).map(|(input, element)| {
            let mut hash = Sha512::new();
            for field in [input.as_ref(), element.as_bytes()] {
                hash.update((field.len() as u16).to_be_bytes());
                hash.update(field);
            }
            hash.chain_update(b"Finalize").finalize().into()
        });
        Ok(outputs.collect())
    }
}
