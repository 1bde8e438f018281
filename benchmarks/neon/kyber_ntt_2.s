// Two merged NTT layers of Cooley-Tukey butterflies on 16-bit coefficients.
loop:
    ldr q8, [x0, #0]
    ldr q9, [x0, #128]
    ldr q10, [x0, #256]
    ldr q11, [x0, #384]
    sqrdmulh v27.8h, v10.8h, v0.h[1]
    mul v26.8h, v10.8h, v0.h[0]
    mls v26.8h, v27.8h, v7.h[0]
    sub v10.8h, v8.8h, v26.8h
    add v8.8h, v8.8h, v26.8h
    sqrdmulh v27.8h, v11.8h, v0.h[1]
    mul v26.8h, v11.8h, v0.h[0]
    mls v26.8h, v27.8h, v7.h[0]
    sub v11.8h, v9.8h, v26.8h
    add v9.8h, v9.8h, v26.8h
    sqrdmulh v27.8h, v9.8h, v0.h[3]
    mul v26.8h, v9.8h, v0.h[2]
    mls v26.8h, v27.8h, v7.h[0]
    sub v9.8h, v8.8h, v26.8h
    add v8.8h, v8.8h, v26.8h
    sqrdmulh v27.8h, v11.8h, v0.h[5]
    mul v26.8h, v11.8h, v0.h[4]
    mls v26.8h, v27.8h, v7.h[0]
    sub v11.8h, v10.8h, v26.8h
    add v10.8h, v10.8h, v26.8h
    str q9, [x0, #128]
    str q10, [x0, #256]
    str q11, [x0, #384]
    str q8, [x0], #16
    subs x4, x4, #1
    cbnz x4, loop
