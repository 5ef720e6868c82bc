// What the Linux target's `core` and `alloc` expect of a C library. In Rust, these loops would
// compile into calls to themselves. `x86_64-unknown-none` needs none of this file.

.global memcpy, memmove, memset, memcmp, bcmp, strlen, rust_eh_personality, _Unwind_Resume

memmove:
    mov rcx, rdi
    sub rcx, rsi
    cmp rcx, rdx
    jae memcpy                          // the destination does not start inside the source
2:  mov cl, [rsi + rdx - 1]
    mov [rdi + rdx - 1], cl
    dec rdx
    jnz 2b
    mov rax, rdi
    ret

memcpy:
    mov rax, rdi
    mov rcx, rdx
    shr rcx, 3
    rep movsq
    mov ecx, edx
    and ecx, 7
    rep movsb
    ret

memset:
    mov rcx, rdx
    mov rdx, rdi
    mov eax, esi
    rep stosb
    mov rax, rdx
    ret

memcmp:
bcmp:
    xor eax, eax
    xor ecx, ecx
2:  cmp rcx, rdx
    je 3f
    movzx eax, byte ptr [rdi + rcx]
    movzx r8d, byte ptr [rsi + rcx]
    inc rcx
    sub eax, r8d
    jz 2b
3:  ret

strlen:
    xor eax, eax
    mov rcx, -1
    repne scasb
    mov rax, -2
    sub rax, rcx
    ret

// Panics abort, so these are linked and never called.
rust_eh_personality:
_Unwind_Resume:
    ud2
