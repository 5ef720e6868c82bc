/* One flat image at 1 MiB, and the note that tells QEMU where to enter it. */
ENTRY(first_cpu_entry)

PHDRS {
    image PT_LOAD;
    notes PT_NOTE;
}

SECTIONS {
    . = 0x100000;
    .note.pvh : { KEEP(*(.note.pvh)) } :image :notes
    .text : { *(.text .text.*) } :image
    .rodata : { *(.rodata .rodata.*) }
    .data : { *(.data .data.*) *(.got .got.*) }
    .bss : { *(.bss .bss.*) }

    /* Nothing unwinds. */
    /DISCARD/ : { *(.eh_frame .eh_frame_hdr .gcc_except_table* .note.gnu.*) }
}
