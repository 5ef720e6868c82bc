// Takes each CPU from where the firmware leaves it to 64-bit mode, on a stack of its own.

.set CODE32, 0x08
.set CODE64, 0x10
.set DATA, 0x18
.set PRESENT_WRITABLE, 0x03
.set TWO_MIB_PAGE, 0x80

// The PVH note, with which `qemu -kernel` needs no boot loader.
.pushsection .note.pvh, "a", @note
.balign 4
    .long 4, 4, 18                      // sizes of name and value, XEN_ELFNOTE_PHYS32_ENTRY
    .asciz "Xen"
    .long first_cpu_entry
.popsection

// The other CPUs wake in real mode, in a copy of this below 1 MiB.
.pushsection .rodata.trampoline, "a"
.code16
.global trampoline, trampoline_end
trampoline:
    cli
    lgdtl %cs:(gdt_pointer - trampoline)
    mov %cr0, %eax
    or $1, %al                          // protected mode
    mov %eax, %cr0
    ljmpl $CODE32, $any_cpu_entry
gdt_pointer:
    .word gdt_end - gdt - 1
    .long gdt
trampoline_end:
.popsection

.pushsection .text.entry, "ax"
.code32
.global first_cpu_entry
first_cpu_entry:                        // %ebx is the address of the PVH start info
    lgdt gdt_pointer
any_cpu_entry:
    cld
    mov $DATA, %eax
    mov %eax, %ds
    mov %eax, %es
    mov %eax, %ss
    mov $level4, %eax
    mov %eax, %cr3
    mov $(1 << 5 | 3 << 9), %eax        // PAE; and SSE, which this target's `core` uses
    mov %eax, %cr4
    mov $0xC0000080, %ecx               // EFER
    rdmsr
    bts $8, %eax                        // long mode
    wrmsr
    mov $(1 << 31 | 0x33), %eax         // paging and protection, with caches and the FPU on
    mov %eax, %cr0
    ljmp $CODE64, $1f
.code64
1:  mov $1, %eax
    lock xadd %eax, cpus_started(%rip)
    inc %eax
    imul ${stack_bytes}, %eax
    lea {stacks}(%rax), %rsp
    mov %ebx, %edi
    call {start}
.popsection

.pushsection .data.entry, "aw"
// The first 4 GiB are mapped one to one, which takes in the APIC and the HPET.
.balign 4096
level2:
.set page, 0
.rept 4 * 512
    .quad (page << 21) + TWO_MIB_PAGE + PRESENT_WRITABLE
    .set page, page + 1
.endr
level3:
.irp gib, 0, 1, 2, 3
    .quad level2 + \gib * 4096 + PRESENT_WRITABLE
.endr
.balign 4096
level4:
    .quad level3 + PRESENT_WRITABLE
.balign 4096
gdt:
    .quad 0, 0x00CF9B000000FFFF, 0x00AF9B000000FFFF, 0x00CF93000000FFFF
gdt_end:
cpus_started:
    .long 0
.popsection
