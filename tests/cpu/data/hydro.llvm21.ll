; Written by clang 21 from benchmarks/loops/hydro.c.
; ModuleID = 'benchmarks/loops/hydro.c'
source_filename = "benchmarks/loops/hydro.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
target triple = "aarch64-unknown-linux-gnu"

; Function Attrs: nofree norecurse nosync nounwind memory(argmem: readwrite)
define dso_local void @kernel(i64 noundef %0, ptr noalias noundef writeonly captures(none) %1, ptr noalias noundef readonly captures(none) %2, ptr noalias noundef readonly captures(none) %3, ptr noalias noundef readonly captures(none) %4) local_unnamed_addr #0 {
  %6 = load float, ptr %4, align 4, !tbaa !5
  %7 = getelementptr inbounds nuw i8, ptr %4, i64 4
  %8 = load float, ptr %7, align 4, !tbaa !5
  %9 = getelementptr inbounds nuw i8, ptr %4, i64 8
  %10 = load float, ptr %9, align 4, !tbaa !5
  %11 = icmp sgt i64 %0, 0
  br i1 %11, label %13, label %12

12:                                               ; preds = %13, %5
  ret void

13:                                               ; preds = %5, %13
  %14 = phi i64 [ %26, %13 ], [ 0, %5 ]
  %15 = getelementptr inbounds nuw float, ptr %2, i64 %14
  %16 = load float, ptr %15, align 4, !tbaa !5
  %17 = getelementptr inbounds nuw float, ptr %3, i64 %14
  %18 = getelementptr inbounds nuw i8, ptr %17, i64 40
  %19 = load float, ptr %18, align 4, !tbaa !5
  %20 = getelementptr inbounds nuw i8, ptr %17, i64 44
  %21 = load float, ptr %20, align 4, !tbaa !5
  %22 = fmul float %10, %21
  %23 = tail call float @llvm.fmuladd.f32(float %8, float %19, float %22)
  %24 = tail call float @llvm.fmuladd.f32(float %16, float %23, float %6)
  %25 = getelementptr inbounds nuw float, ptr %1, i64 %14
  store float %24, ptr %25, align 4, !tbaa !5
  %26 = add nuw nsw i64 %14, 1
  %27 = icmp eq i64 %26, %0
  br i1 %27, label %12, label %13, !llvm.loop !9
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.fmuladd.f32(float, float, float) #1

attributes #0 = { nofree norecurse nosync nounwind memory(argmem: readwrite) "frame-pointer"="non-leaf" "no-builtins" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="neoverse-n1" "target-features"="+aes,+crc,+dotprod,+fp-armv8,+fullfp16,+lse,+neon,+perfmon,+ras,+rcpc,+rdm,+sha2,+spe,+ssbs,+v8.1a,+v8.2a,+v8a,-fmv" }
attributes #1 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }

!llvm.module.flags = !{!0, !1, !2, !3}
!llvm.ident = !{!4}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"frame-pointer", i32 1}
!4 = !{!"clang version 21.1.8"}
!5 = !{!6, !6, i64 0}
!6 = !{!"float", !7, i64 0}
!7 = !{!"omnipotent char", !8, i64 0}
!8 = !{!"Simple C/C++ TBAA"}
!9 = distinct !{!9, !10, !11}
!10 = !{!"llvm.loop.mustprogress"}
!11 = !{!"llvm.loop.unroll.disable"}
