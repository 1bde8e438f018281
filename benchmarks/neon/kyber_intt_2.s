// Two merged inverse NTT layers of Gentleman-Sande butterflies, with Barrett reduction.
loop:
    ldr q8, [x0, #0]
    ldr q9, [x0, #128]
    ldr q10, [x0, #256]
    ldr q11, [x0, #384]
    sub v26.8h, v8.8h, v9.8h
    add v8.8h, v8.8h, v9.8h
    sqrdmulh v27.8h, v26.8h, v0.h[3]
    mul v9.8h, v26.8h, v0.h[2]
    mls v9.8h, v27.8h, v7.h[0]
    sub v26.8h, v10.8h, v11.8h
    add v10.8h, v10.8h, v11.8h
    sqrdmulh v27.8h, v26.8h, v0.h[5]
    mul v11.8h, v26.8h, v0.h[4]
    mls v11.8h, v27.8h, v7.h[0]
    sub v26.8h, v8.8h, v10.8h
    add v8.8h, v8.8h, v10.8h
    sqrdmulh v27.8h, v26.8h, v0.h[1]
    mul v10.8h, v26.8h, v0.h[0]
    mls v10.8h, v27.8h, v7.h[0]
    sub v26.8h, v9.8h, v11.8h
    add v9.8h, v9.8h, v11.8h
    sqrdmulh v27.8h, v26.8h, v0.h[1]
    mul v11.8h, v26.8h, v0.h[0]
    mls v11.8h, v27.8h, v7.h[0]
    sqdmulh v26.8h, v8.8h, v7.h[1]
    srshr v26.8h, v26.8h, #11
    mls v8.8h, v26.8h, v7.h[0]
    str q9, [x0, #128]
    str q10, [x0, #256]
    str q11, [x0, #384]
    str q8, [x0], #16
    subs x4, x4, #1
    cbnz x4, loop
