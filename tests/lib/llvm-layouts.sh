# shellcheck shell=sh
# Writes PTX with counters in LLVM's own layouts, which no compiler emits correctly for NVPTX.
# Its kernel "work" has the counters and the signature of work.cu's.

# ptx_with DECLARATIONS COUNTERS-ADDRESS
ptx_with() {
    cat <<END
.version 8.0
.target sm_75
.address_size 64
$1
.visible .entry work(.param .u32 rounds)
{
    red.global.add.u64 [$2], 1;
    red.global.add.u64 [$2+8], 6;
    red.global.add.u64 [$2+16], 2;
    ret;
}
END
}

# The first 8 bytes of the name's MD5 digest, as a little-endian number.
name_ref=0x$(printf work | md5sum | cut -c1-16 | fold -w2 | tac | tr -d '\n')
name_bytes='4, 0, 119, 111, 114, 107'

# record VERSION COUNTERS-POINTER [UNIFORM-POINTER]: as 64-bit words.
record() {
    if [ "$1" = 10 ]; then
        echo "$name_ref, 77, $2, 0, 0, 0, 3, 0"
    else
        echo "$name_ref, 77, $2, ${3:-0}, 0, 0, 0, 3, 0"
    fi
}

# symbols_ptx VERSION: a symbol for each function, and no table.
symbols_ptx() {
    ptx_with "
.visible .global .align 8 .u64 __llvm_profile_raw_version = $1;
.visible .global .align 8 .u64 __profc_work[3];
.visible .global .align 8 .u64 __profd_work[] = {$(record "$1" 'generic(__profc_work)')};
.visible .global .align 1 .b8 __llvm_prf_nm[6] = {$name_bytes};" __profc_work
}

# table_ptx VERSION POINTERS [COUNTERS-SIZE]: the sections lie in one global, so that a record can
# point to its counters relatively. In the long table the uniform counters are 5, 6 and 7.
table_ptx() {
    at='generic(sections)' record_size=$((64 + ($1 != 10) * 8)) uniform='' uniform_pointer=0
    [ "$2" != 9 ] || uniform="$at+24, $at+48," uniform_pointer=-24
    [ "$2" != 8 ] || uniform="0,"
    ptx_with "
.visible .global .align 8 .u64 version = $1;
.visible .global .align 1 .b8 names[6] = {$name_bytes};
.visible .global .align 8 .u64 sections[] = {0, 0, 0, 5, 6, 7, $(record "$1" -48 $uniform_pointer)};
.visible .global .align 8 .u64 __llvm_profile_sections[$2] = {generic(names), generic(names)+6,
    $at, $at+${3:-24}, $at+48, $at+$((48 + record_size)), $uniform generic(version)};" sections
}

# unit_ptx WORD...: one of gpuprof's own units, as 32-bit words.
unit_ptx() {
    ptx_with "
.visible .global .align 8 .u32 __gpuprof_unit_0123456789abcdef[] = {$(echo "$*" | tr ' ' ,)};
.visible .global .align 8 .u64 __gpuprof_counts_0123456789abcdef[3];" __gpuprof_counts_0123456789abcdef
}
