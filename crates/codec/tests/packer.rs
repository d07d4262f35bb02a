//! Whatever the encoding, a page comes back to the bit, or not at all.

use bytemuck::cast_slice;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use skirret_codec::{Encoding, Packer, xxh3};
use skirret_column::{Buffer, DType, DType::*};

const DTYPES: [DType; 11] = [Bool, I8, U8, I16, U16, I32, U32, I64, U64, F32, F64];
const CODECS: [&str; 8] =
    ["none", "zstd:1", "lz4:4", "zlib:1", "lzma:1", "zstd-dictionary:2", "pcodec:0", "pcodec:8"];

fn packer(encoding: &str, dtype: DType, pages: &[&[u8]]) -> Packer {
    Packer::trained(encoding.parse().unwrap(), dtype, pages).unwrap()
}

fn noise(seed: u64) -> u64 {
    xxh3(&seed.to_le_bytes())
}

fn encodings() -> impl Strategy<Value = Encoding> {
    let steps = select(&["", "delta+", "zigzag+", "delta+zigzag+"][..]);
    (steps, select(&["", "split+", "bitshuffle+"][..]), select(&CODECS[..]))
        .prop_map(|(steps, shuffle, codec)| [steps, shuffle, codec].concat().parse().unwrap())
}

/// From constant to incompressible, so that pages are both packed and left as they are.
fn page(dtype: DType, count: u64, seed: u64, num_distinct: u64) -> Buffer<u8> {
    let mask = if dtype == Bool { 1 } else { u64::MAX };
    let number = |idx: u64| noise(seed ^ (noise(idx) % num_distinct)) & mask;
    let bytes =
        (0..count).flat_map(|idx| number(idx).to_le_bytes().into_iter().take(dtype.width()));
    Buffer::from(&bytes.collect::<Vec<u8>>()[..])
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_reader_gets_the_page_back(
        encoding in encodings(),
        dtype in select(&DTYPES[..]),
        count in prop_oneof![4 => 0..20u64, 8 => 0..1500u64, 1 => 7000..8000u64],
        seed: u64,
        num_distinct in select(&[1, 3, 100, u64::MAX][..]),
    ) {
        let numbers = page(dtype, count, seed, num_distinct);
        let writer = Packer::trained(encoding, dtype, &[&numbers])?;
        let packed = writer.pack(&numbers);
        prop_assert!(packed.len() <= numbers.len() + Packer::CHECKSUM_LEN);
        let reader = Packer::new(encoding, dtype, writer.dictionary())?;
        prop_assert_eq!(&*reader.unpack(&packed, count as usize)?, &*numbers);
    }

    #[test]
    fn a_page_of_another_column_causes_no_panic(
        encodings in [encodings(), encodings()],
        dtypes in [select(&DTYPES[..]), select(&DTYPES[..])],
        count in 0..300u64,
    ) {
        let packed = Packer::new(encodings[0], dtypes[0], &[])?.pack(&page(dtypes[0], count, 0, 3));
        let reader = Packer::new(encodings[1], dtypes[1], &[])?;
        if let Ok(numbers) = reader.unpack(&packed, count as usize) {
            prop_assert_eq!(numbers.len(), count as usize * dtypes[1].width());
        }
    }
}

#[test]
fn odd_floats_keep_their_bits() {
    // Among multiples of a tenth, which pcodec takes apart by arithmetic.
    let odd_floats = [0x8000_0000, 0x7fc0_1234, 0xff80_0001, 0x7f80_0000, 1];
    let odd_doubles = [1 << 63, 0x7ff8 << 48 | 0x1234, 0xfff0 << 48 | 1, 0x7ff0 << 48, 1];
    let tenths = || (0..3000).map(|idx| (noise(idx) % 500) as f64 * 0.1);
    let floats: Vec<u32> = tenths().map(|x| (x as f32).to_bits()).chain(odd_floats).collect();
    let doubles: Vec<u64> = tenths().map(f64::to_bits).chain(odd_doubles).collect();
    for (dtype, numbers) in [(F32, cast_slice(&floats)), (F64, cast_slice(&doubles))] {
        for codec in CODECS {
            let packer = packer(codec, dtype, &[numbers]);
            let packed = packer.pack(numbers);
            let may_save_nothing = ["none", "pcodec:0"].contains(&codec);
            assert!(packed.len() < numbers.len() || may_save_nothing, "{codec}");
            assert!(*packer.unpack(&packed, floats.len()).unwrap() == *numbers, "{codec}");
        }
    }
}

#[test]
fn every_cut_flip_and_wrong_count_is_an_error() {
    let numbers = page(I32, 200, 0, 3);
    for codec in CODECS {
        let packer = packer(codec, I32, &[]);
        let packed = packer.pack(&numbers);
        for position in 0..packed.len() {
            let mut flipped = packed.clone();
            flipped[position] ^= 1 << (position % 8);
            assert!(packer.unpack(&flipped, 200).is_err(), "{codec}, byte {position}");
            assert!(packer.unpack(&packed[..position], 200).is_err(), "{codec}, cut {position}");
        }
        assert!([0, 199, 201, usize::MAX].iter().all(|&n| packer.unpack(&packed, n).is_err()));
    }
}

#[test]
fn a_page_holds_what_its_encoding_says() {
    let payload = |encoding, dtype, numbers: &[u8]| {
        let packed = packer(encoding, dtype, &[]).pack(numbers);
        packed[..packed.len() - Packer::CHECKSUM_LEN].to_vec()
    };
    assert_eq!(payload("none", Bool, &[1, 1, 0, 1, 0, 0, 0, 0, 0, 1]), [0b1011, 0b10]);
    let steps = "delta+zigzag+split+none";
    assert_eq!(payload(steps, I16, cast_slice(&[300i16, 299, 301])), [88, 1, 4, 2, 0, 0]);
}

/// Short pages that share their words, but repeat few of them.
fn pages_of_words(vocabulary: u64) -> Vec<Vec<u64>> {
    let word = |idx| noise(vocabulary << 32 | (noise(idx) % 64));
    (0..400).map(|page_idx| (0..32).map(|idx| word(32 * page_idx + idx)).collect()).collect()
}

fn dictionary_packer(pages: &[Vec<u64>]) -> Packer {
    let pages: Vec<&[u8]> = pages.iter().map(|page| cast_slice(page)).collect();
    packer("zstd-dictionary:5", U64, &pages)
}

#[test]
fn a_dictionary_shrinks_pages_that_it_has_not_seen() {
    let pages = pages_of_words(0);
    let (seen, unseen) = pages.split_at(300);
    let size = |packer: Packer| -> usize {
        unseen.iter().map(|page| packer.pack(cast_slice(page)).len()).sum()
    };
    assert!(2 * size(dictionary_packer(seen)) < size(packer("zstd:5", U64, &[])));
}

#[test]
fn a_wrong_or_cut_dictionary_is_an_error() {
    let pages = pages_of_words(0);
    let writer = dictionary_packer(&pages);
    let encoding = "zstd-dictionary:5".parse().unwrap();
    let packed = writer.pack(cast_slice(&pages[0]));
    let other = dictionary_packer(&pages_of_words(1));
    for dictionary in [other.dictionary(), &[], &writer.dictionary()[..20]] {
        let reader = Packer::new(encoding, U64, dictionary);
        assert!(reader.and_then(|reader| reader.unpack(&packed, 32)).is_err());
    }
}
