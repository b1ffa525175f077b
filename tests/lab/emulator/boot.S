/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A boot sector that enters Linux through its PVH entry. Bochs has put the kernel, the initramfs
 * and the parameters into RAM already, which is much quicker than reading them through the BIOS.
 */
	.set PARAMETERS, 0xf00000	/* the entry point; 16 bytes on, hvm_start_info */
	.code16
	.globl _start
_start:	cli
	xor %ax, %ax
	mov %ax, %ds
	in $0x92, %al			/* A20 */
	or $2, %al
	out %al, $0x92
	lgdt gdtr
	mov $0x11, %eax			/* protected mode, caches on */
	mov %eax, %cr0
	ljmp $8, $flat

	.code32
flat:	mov $0x10, %ax
	mov %ax, %ds
	mov %ax, %es
	mov %ax, %ss
	mov $PARAMETERS + 16, %ebx
	jmp *PARAMETERS

	.p2align 3
gdt:	.quad 0, 0x00cf9a000000ffff, 0x00cf92000000ffff
gdtr:	.word 23
	.long gdt
	.org 510
	.word 0xaa55
