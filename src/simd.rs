//! SIMD dispatch, and the two vector steps that parsers share: which of 64 bytes equal a given one, and where they are.

pub(crate) type Block = [u8; 64];
pub(crate) type Positions = [u32; 64];

/// Work that is compiled once for each instruction set, with its two steps inlined into it.
pub(crate) trait Kernel {
    type Output;

    /// Bit `n` of `equal(block, byte)` is set if `block[n] == byte`.
    /// `spread(bits, base, out)` writes `base` plus the position after each set bit, then junk.
    fn run(
        self,
        equal: impl Fn(&Block, u8) -> u64,
        spread: impl Fn(u64, u32, &mut Positions),
    ) -> Self::Output;
}

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instructions(Set);

#[derive(Clone, Copy, Debug)]
enum Set {
    #[cfg(target_arch = "x86_64")]
    Avx512,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Sse2,
    #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
    Neon,
    Plain,
}

impl Instructions {
    /// The fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let sets = [
            #[cfg(target_arch = "x86_64")]
            x86::has_avx512().then_some(Set::Avx512),
            #[cfg(target_arch = "x86_64")]
            x86::has_avx2().then_some(Set::Avx2),
            #[cfg(target_arch = "x86_64")]
            Some(Set::Sse2),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            std::arch::is_aarch64_feature_detected!("neon").then_some(Set::Neon),
            Some(Set::Plain),
        ];
        sets.into_iter().flatten().map(Self)
    }

    pub fn best() -> Self {
        Self::available().next().expect("plain code runs anywhere")
    }

    pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
        match self.0 {
            // SAFETY: `available` alone makes this value, once it has seen the features.
            #[cfg(target_arch = "x86_64")]
            Set::Avx512 => unsafe { x86::with_avx512(kernel) },
            // SAFETY: `available` alone makes this value, once it has seen the features.
            #[cfg(target_arch = "x86_64")]
            Set::Avx2 => unsafe { x86::with_avx2(kernel) },
            // SAFETY: every x86-64 processor has SSE2.
            #[cfg(target_arch = "x86_64")]
            Set::Sse2 => unsafe { x86::with_sse2(kernel) },
            // SAFETY: `available` alone makes this value, once it has seen the feature.
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Set::Neon => unsafe { arm::with_neon(kernel) },
            Set::Plain => kernel.run(
                |block, byte| block.iter().rev().fold(0, |bits, &other| bits << 1 | u64::from(other == byte)),
                |bits, base, out| {
                    spread_by_table(bits, base, out, |left, right| {
                        std::array::from_fn(|n| left[n] + right[n])
                    });
                },
            ),
        }
    }
}

type Lanes = [u32; 8];

/// For each byte, the position after each of its set bits.
static POSITIONS: Aligned = {
    let mut table = [[0; 8]; 256];
    let mut byte = 0;
    while byte < 256 {
        let (mut bits, mut count) = (byte, 0);
        while bits != 0 {
            table[byte][count] = usize::trailing_zeros(bits) + 1;
            bits &= bits - 1;
            count += 1;
        }
        byte += 1;
    }
    Aligned(table)
};

/// No entry lies in two cache lines.
#[repr(align(32))]
struct Aligned([Lanes; 256]);

/// A table and one vector store for every eight bits cost less than a loop over the bits, whose length cannot be
/// predicted. `add` uses the processor's own instruction: the compiler's choice of them takes twice the time.
#[inline(always)]
fn spread_by_table(bits: u64, base: u32, out: &mut Positions, add: impl Fn(Lanes, Lanes) -> Lanes) {
    let mut start = [base; 8];
    for eighth in 0..8 {
        let positions = add(POSITIONS.0[usize::from((bits >> (8 * eighth)) as u8)], start);
        let count = (bits & ((1 << (8 * eighth)) - 1)).count_ones() as usize;
        *out[count..].first_chunk_mut().expect("the last eight start at 56 at most") = positions;
        start = add(start, [8; 8]);
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::{Block, Kernel, Positions, spread_by_table};

    /// Processors with VBMI2 are also those that do not slow down for wide vectors.
    pub fn has_avx512() -> bool {
        has_avx2() && is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vbmi2")
    }

    #[target_feature(enable = "avx512bw,avx512vbmi2,bmi1,bmi2,popcnt")]
    pub fn with_avx512<K: Kernel>(kernel: K) -> K::Output {
        // SAFETY: the types are of one size, and any bytes are a vector.
        let vector = |block: Block| unsafe { std::mem::transmute::<Block, __m512i>(block) };
        let all_positions = vector(std::array::from_fn(|position| position as u8 + 1));
        let equal =
            |block: &Block, byte| _mm512_cmpeq_epi8_mask(vector(*block), _mm512_set1_epi8(byte as i8));
        let spread = |bits: u64, base: u32, out: &mut Positions| {
            let packed = _mm512_maskz_compress_epi8(bits, all_positions);
            let widened = |quarter| {
                let positions =
                    _mm512_add_epi32(_mm512_cvtepu8_epi32(quarter), _mm512_set1_epi32(base as i32));
                // SAFETY: the types are of one size, and any bits are numbers.
                unsafe { std::mem::transmute::<__m512i, [u32; 16]>(positions) }
            };
            let (out, _) = out.as_chunks_mut();
            out[0] = widened(_mm512_extracti32x4_epi32::<0>(packed));
            out[1] = widened(_mm512_extracti32x4_epi32::<1>(packed));
            if bits.count_ones() > 32 {
                out[2] = widened(_mm512_extracti32x4_epi32::<2>(packed));
                out[3] = widened(_mm512_extracti32x4_epi32::<3>(packed));
            }
        };
        kernel.run(equal, spread)
    }

    pub fn has_avx2() -> bool {
        is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt")
    }

    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    pub fn with_avx2<K: Kernel>(kernel: K) -> K::Output {
        let equal = |block: &Block, byte: u8| {
            let [low, high]: [__m256i; 2] = cast(*block);
            let wanted = _mm256_set1_epi8(byte as i8);
            let bits = |half| u64::from(_mm256_movemask_epi8(_mm256_cmpeq_epi8(half, wanted)) as u32);
            bits(low) | bits(high) << 32
        };
        let add = |left, right| cast(_mm256_add_epi32(cast(left), cast(right)));
        kernel.run(equal, |bits, base, out| spread_by_table(bits, base, out, add))
    }

    #[target_feature(enable = "sse2")]
    pub fn with_sse2<K: Kernel>(kernel: K) -> K::Output {
        let equal = |block: &Block, byte: u8| {
            let [a, b, c, d]: [__m128i; 4] = cast(*block);
            let wanted = _mm_set1_epi8(byte as i8);
            let bits = |quarter| _mm_movemask_epi8(_mm_cmpeq_epi8(quarter, wanted)) as u64;
            bits(a) | bits(b) << 16 | bits(c) << 32 | bits(d) << 48
        };
        let add = |left, right| {
            let [[a, b], [c, d]]: [[__m128i; 2]; 2] = cast([left, right]);
            cast([_mm_add_epi32(a, c), _mm_add_epi32(b, d)])
        };
        kernel.run(equal, |bits, base, out| spread_by_table(bits, base, out, add))
    }
}

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod arm {
    use std::arch::aarch64::*;

    use super::{Block, Kernel, Lanes, spread_by_table};

    #[target_feature(enable = "neon")]
    pub fn with_neon<K: Kernel>(kernel: K) -> K::Output {
        let equal = |block: &Block, byte: u8| {
            // SAFETY: the types are of one size, and any bytes are a vector.
            let [a, b, c, d] = unsafe { std::mem::transmute::<Block, [uint8x16_t; 4]>(*block) };
            // Each lane keeps one bit of its own, and three rounds of pairwise sums gather eight lanes.
            let weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201));
            let bits = |quarter| vandq_u8(vceqq_u8(quarter, vdupq_n_u8(byte)), weights);
            let fours = vpaddq_u8(vpaddq_u8(bits(a), bits(b)), vpaddq_u8(bits(c), bits(d)));
            vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)))
        };
        // SAFETY: the types are of one size, and any bits are numbers.
        let add = |left: Lanes, right: Lanes| unsafe {
            let [[a, b], [c, d]] = std::mem::transmute::<[Lanes; 2], [[uint32x4_t; 2]; 2]>([left, right]);
            std::mem::transmute::<[uint32x4_t; 2], Lanes>([vaddq_u32(a, c), vaddq_u32(b, d)])
        };
        kernel.run(equal, |bits, base, out| spread_by_table(bits, base, out, add))
    }
}
