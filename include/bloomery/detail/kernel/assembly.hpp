// Macros for the x86 inline assembly in single-key calls. Assembly, unlike intrinsics, needs no
// target attribute, so it inlines into any caller and is the same code whatever -march says.
#pragma once

// An instruction with two operands, and one with three. The arguments are in Intel's order, with
// the destination first, and come out right under either -masm dialect.
#define BLOOMERY_MOVE(op, to, from) op " {%" from ", %" to "|%" to ", %" from "}\n\t"
#define BLOOMERY_APPLY(op, to, x, y) op " {%" y ", %" x ", %" to "|%" to ", %" x ", %" y "}\n\t"
// The scratch operands `a` to `d`, and the clobber list. `vzeroupper` spares the caller's SSE code
// a penalty, but changes all sixteen vector registers of a caller that is built for AVX. With
// twelve registers clobbered, the four scratch operands have to take the other four.
#define BLOOMERY_SCRATCH [a] "=x"(a), [b] "=x"(b), [c] "=x"(c), [d] "=x"(d)
#define BLOOMERY_OTHER_VECTORS                                                                 \
  "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", \
      "xmm15"
