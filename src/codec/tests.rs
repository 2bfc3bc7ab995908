//! What holds for every codec.

use std::io::{self, Read, Write};

use fastrand::Rng;

use super::Codec;
use crate::fuzz::{damaged_bytes, randoms, seeds};

/// Noise, runs and repeats, over an alphabet of any size.
pub(crate) fn sample(rng: &mut Rng, len: usize) -> Vec<u8> {
    let highest = [1, 3, 20, 90, 255][rng.usize(..5)];
    let mut bytes = Vec::new();
    while bytes.len() < len {
        let count = 1 << rng.u32(..9);
        let count = rng.usize(1..=count);
        match rng.u8(..4) {
            0 => bytes.resize(bytes.len() + count, rng.u8(..=highest)),
            1 if bytes.len() > count => {
                let from = rng.usize(..bytes.len() - count);
                bytes.extend_from_within(from..from + count);
            }
            _ => bytes.extend((0..count).map(|_| rng.u8(..=highest).min(rng.u8(..)))),
        }
    }
    bytes.truncate(len);
    bytes
}

pub(crate) fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/testdata/formats/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn compress(codec: Codec, plain: &[u8], threads: usize) -> Vec<u8> {
    let mut writer = codec.writer(Vec::new(), threads);
    for part in plain.chunks(100_000 + threads) {
        writer.write_all(part).unwrap();
    }
    writer.finish().unwrap()
}

fn read_all(mut reader: impl Read) -> io::Result<Vec<u8>> {
    let mut plain = Vec::new();
    reader.read_to_end(&mut plain).map(|_| plain)
}

fn decompress(codec: Codec, file: &[u8]) -> io::Result<Vec<u8>> {
    read_all(codec.reader(file))
}

#[test]
fn what_hadoop_wrote_is_read() {
    let extensions =
        ["gz", "bz2", "deflate", "snappy", "lz4"].map(|extension| format!("plain.txt.{extension}"));
    let framings = ["many-blocks.snappy", "many-blocks.lz4", "many-chunks.snappy", "many-chunks.lz4"];
    for name in extensions.iter().map(String::as_str).chain(framings) {
        let plain = decompress(Codec::of_file(name).unwrap(), &fixture(name)).unwrap();
        assert!(plain == fixture("plain.txt"), "{name}");
    }
}

#[test]
fn every_member_is_read_and_empty_ones_add_nothing() {
    for codec in Codec::ALL {
        let file = ["", "one\n", "", "two\n", ""].map(|text| compress(codec, text.as_bytes(), 1)).concat();
        assert_eq!(decompress(codec, &file).unwrap(), b"one\ntwo\n", "{codec:?}");
        assert_eq!(decompress(codec, b"").unwrap(), b"", "{codec:?}");
    }
}

#[test]
fn the_bytes_do_not_depend_on_the_threads() {
    // Runs keep this quick in a debug build.
    let plain: Vec<u8> = (0..9000).flat_map(|run| [(run % 251) as u8; 200]).collect();
    for codec in Codec::ALL {
        let file = compress(codec, &plain, 1);
        assert!(file == compress(codec, &plain, 2), "{codec:?}");
        assert!(decompress(codec, &file).unwrap() == plain, "{codec:?}");
    }
}

#[test]
fn gzip_and_zlib_are_one_member_even_for_noise() {
    let mut plain = vec![0; 600_000];
    Rng::with_seed(1).fill(&mut plain);
    assert!(read_all(flate2::read::GzDecoder::new(&compress(Codec::Gzip, &plain, 2)[..])).unwrap() == plain);
    assert!(
        read_all(flate2::read::ZlibDecoder::new(&compress(Codec::Deflate, &plain, 2)[..])).unwrap() == plain
    );
}

#[test]
fn bzip2_is_one_stream_even_where_runs_grow() {
    let runs_of_four: Vec<u8> = (0..400_000).flat_map(|run| [(run % 251) as u8; 4]).collect();
    for plain in [&runs_of_four[..], b"text", b""] {
        let file = compress(Codec::Bzip2, plain, 2);
        // This decoder stops after the first stream, as Hadoop 2 does.
        assert!(read_all(bzip2::read::BzDecoder::new(&file[..])).unwrap() == plain);
    }
}

#[test]
fn a_cut_anywhere_is_an_error() {
    for codec in Codec::ALL {
        let file = compress(codec, b"a line that is long enough, long enough, long enough\n", 1);
        for len in 1..file.len() {
            let error = decompress(codec, &file[..len]).unwrap_err().to_string();
            assert!(len < 4 || error.contains("cut short"), "{codec:?}, {len} bytes: {error}");
        }
    }
}

#[test]
fn damage_never_changes_the_data_where_there_is_a_checksum() {
    for seed in seeds(40) {
        let rng = &mut Rng::with_seed(seed);
        let plain = sample(rng, 500);
        for codec in Codec::ALL {
            let mut file = compress(codec, &plain, 1);
            let at = rng.usize(..file.len());
            file[at] ^= rng.u8(1..);
            if let Ok(bytes) = decompress(codec, &file) {
                assert!(
                    bytes == plain || matches!(codec, Codec::Snappy | Codec::Lz4),
                    "{codec:?}, seed {seed}"
                );
            }
        }
    }
}

#[test]
fn hadoops_blocks_of_any_chunks_are_read_and_damaged_ones_give_bytes_or_an_error() {
    for mut random in randoms(500) {
        let (codec, len) = ([Codec::Snappy, Codec::Lz4][random.usize(..2)], random.usize(1..400));
        let (plain, mut file) = (sample(&mut random, len), Vec::new());
        for block in plain.chunks(random.usize(1..400)) {
            file.extend((block.len() as u32).to_be_bytes());
            for chunk in block.chunks(random.usize(1..200)) {
                // Our own blocks have one chunk, which follows the block's length.
                file.extend(&super::framing::compress(codec, chunk).unwrap()[size_of::<u32>()..]);
            }
        }
        assert_eq!(decompress(codec, &file).unwrap(), plain);
        let _ = decompress(codec, &damaged_bytes(&mut random, &file));
    }
}

#[test]
fn other_content_is_refused_by_name() {
    for codec in Codec::ALL {
        let error = decompress(codec, b"Year,Month\n2004,3\n").unwrap_err().to_string();
        assert!(error.contains(&format!("the content is not {}", codec.name())), "{error}");
        let other = if codec == Codec::Gzip { Codec::Bzip2 } else { Codec::Gzip };
        let error = decompress(codec, &compress(other, b"text", 1)).unwrap_err().to_string();
        assert!(error.contains(&format!("but {}", other.name())), "{error}");
        assert!(
            decompress(codec, &[&compress(codec, b"text", 1)[..], b"and more text"].concat()).is_err(),
            "{codec:?}"
        );
    }
    let error = decompress(Codec::Lz4, b"\x04\x22\x4d\x18\x64\x40\xa7\0\0\0\0").unwrap_err();
    assert!(error.to_string().contains("standard frame"), "{error}");
}

#[test]
fn zeros_may_follow_gzip() {
    let file = [compress(Codec::Gzip, b"text", 1), vec![0; 500]].concat();
    assert_eq!(decompress(Codec::Gzip, &file).unwrap(), b"text");
    assert!(decompress(Codec::Gzip, &file.repeat(2)).is_err());
}

#[test]
fn a_zstd_window_must_fit_the_memory() {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.window_log(25).unwrap();
    encoder.write_all(b"text").unwrap();
    let file = encoder.finish().unwrap();
    assert_eq!(read_all(Codec::Zstd.reader_within(&file[..], 32 << 20)).unwrap(), b"text");
    let error = read_all(Codec::Zstd.reader_within(&file[..], 0)).unwrap_err();
    assert!(error.to_string().contains("more than 8 MiB"), "{error}");
}

#[test]
fn codecs_are_known_by_short_name_extension_and_class() {
    for codec in Codec::ALL {
        for name in
            [codec.name(), &codec.extension()[1..], codec.class(), codec.class().rsplit('.').next().unwrap()]
        {
            assert_eq!(Codec::named(name).unwrap(), codec);
        }
        assert_eq!(Codec::of_file(&format!("a.csv{}", codec.extension().to_uppercase())), Some(codec));
    }
    assert_eq!(Codec::named("org.apache.hadoop.io.compress.DeflateCodec").unwrap(), Codec::Deflate);
    assert!(
        Codec::named("com.hadoop.compression.lzo.LzoCodec").unwrap_err().to_string().contains("gzip, bzip2")
    );
    assert_eq!(Codec::of_file("gz"), None);
}
