# Brings bindgen's output up to the 2024 edition, and shortens it. The whole file is one record.
s/TYPED_U64_(\w+): i64 = (-?[0-9]+);/\1: u64 = \2i64 as u64;/g
s/TYPED_//g
s/::core::(ffi|option):://g
s/;\n\}\nextern "C" \{\n/;\n/g
s/extern "C" \{/unsafe &/g
s/(#\[repr\(C\)\]\n)(#\[derive[^\n]*\n)?/\1#[derive(Debug, Default, Copy, Clone)]\n/g
# Of the unnamed enums, only the first, that of gpum_result, is signed.
s/pub type _bindgen_ty_[0-9]+ = [a-z_]+;\n//g
s/_bindgen_ty_1\b/gpum_result/g
s/_bindgen_ty_[0-9]+/u32/g
