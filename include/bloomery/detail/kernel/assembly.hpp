// For the x86 assembly that single-key calls inline. It is the same code whatever -march says.
#pragma once

// Operands are in Intel's order, and come out right under either -masm.
#define BLOOMERY_MOVE(op, to, from) op " {%" from ", %" to "|%" to ", %" from "}\n\t"
#define BLOOMERY_APPLY(op, to, x, y) op " {%" y ", %" x ", %" to "|%" to ", %" x ", %" y "}\n\t"
// `vzeroupper` spares the caller's SSE code a penalty, and changes all sixteen vectors of one that
// is built for AVX. With twelve named here, the four scratch operands have to be the others.
#define BLOOMERY_SCRATCH [a] "=x"(a), [b] "=x"(b), [c] "=x"(c), [d] "=x"(d)
#define BLOOMERY_OTHER_VECTORS                                                                 \
  "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", \
      "xmm15"
