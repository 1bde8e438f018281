// Asks LLVM's code generator about one CPU:  tables_probe TRIPLE CPU
// The first line of output describes its resources, scheduling classes, registers and opcodes as JSON.
// Each line of input is an opcode's number and its operands; the answer is the class that it resolves to.
// An operand is `#immediate` or a register's number. `a+b` is several operands, and `a|b` asks for each.
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/RegisterClassInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSchedule.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include <iostream>
using namespace llvm;
using json::Array;
using json::Object;

static Array describeClasses(const TargetSubtargetInfo &ST) {
  const MCSchedModel &Model = ST.getSchedModel();
  Array Classes;
  for (unsigned I = 0; I < Model.NumSchedClasses; ++I) {
    const MCSchedClassDesc *C = Model.getSchedClassDesc(I);
    if (!C->isValid() || C->isVariant()) {
      Classes.push_back(C->isValid() ? json::Value("variant") : nullptr);
      continue;
    }
    Array Uses, Writes, Reads;
    for (auto &U : make_range(ST.getWriteProcResBegin(C), ST.getWriteProcResEnd(C)))
      Uses.push_back(Array{Model.getProcResource(U.ProcResourceIdx)->Name, U.AcquireAtCycle, U.ReleaseAtCycle});
    for (unsigned D = 0; D < C->NumWriteLatencyEntries; ++D)
      Writes.push_back(Array{ST.getWriteLatencyEntry(C, D)->Cycles, ST.getWriteLatencyEntry(C, D)->WriteResourceID});
    for (auto &R : ST.getReadAdvanceEntries(*C))
      Reads.push_back(Array{R.UseIdx, R.WriteResourceID, R.Cycles});
    Classes.push_back(Object{{"micro_ops", unsigned(C->NumMicroOps)}, {"uses", std::move(Uses)},
                             {"writes", std::move(Writes)}, {"advances", std::move(Reads)},
                             {"begins_group", bool(C->BeginGroup)}, {"ends_group", bool(C->EndGroup)},
                             {"retires_out_of_order", bool(C->RetireOOO)}});
  }
  return Classes;
}

static Array describeOpcodes(const TargetSubtargetInfo &ST) {
  const TargetInstrInfo &TII = *ST.getInstrInfo();
  Array Opcodes;
  for (unsigned I = 0; I < TII.getNumOpcodes(); ++I) {
    const MCInstrDesc &D = TII.get(I);
    Array Flags, Operands, Implicit[2];
    for (auto [Name, Holds] : std::initializer_list<std::pair<const char *, bool>>{
             {"load", D.mayLoad()}, {"store", D.mayStore()}, {"side_effects", D.hasUnmodeledSideEffects()},
             {"fp_exception", D.mayRaiseFPException()}, {"call", D.isCall()}, {"terminator", D.isTerminator()},
             {"conditional", D.isConditionalBranch()}, {"jump", D.isUnconditionalBranch()},
             {"unique", D.isNotDuplicable() || D.isConvergent()}, {"variadic", D.isVariadic()},
             {"variadic_defs", D.variadicOpsAreDefs()}})
      if (Holds) Flags.push_back(Name);
    for (unsigned O = 0; O < D.getNumOperands(); ++O) {
      auto *RC = I > TargetOpcode::GENERIC_OP_END ? TII.getRegClass(D, O) : nullptr;
      Operands.push_back(Object{{"class", RC ? ST.getRegisterInfo()->getRegClassName(RC) : ""},
                                {"predicate", D.operands()[O].isPredicate()},
                                {"optional", D.operands()[O].isOptionalDef()},
                                {"tied", D.getOperandConstraint(O, MCOI::TIED_TO)}});
    }
    for (MCPhysReg R : D.implicit_uses()) Implicit[0].push_back(R);
    for (MCPhysReg R : D.implicit_defs()) Implicit[1].push_back(R);
    Opcodes.push_back(Object{{"name", TII.getName(I)}, {"class", D.getSchedClass()}, {"results", D.getNumDefs()},
                             {"generic", isPreISelGenericOpcode(I)}, {"flags", std::move(Flags)},
                             {"operands", std::move(Operands)}, {"reads", std::move(Implicit[0])},
                             {"writes", std::move(Implicit[1])}});
  }
  return Opcodes;
}

static Object describeRegisters(MachineFunction &MF) {
  const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
  RegisterClassInfo Info;
  Info.runOnMachineFunction(MF);
  Array Registers;
  Object Classes, Limits;
  Registers.push_back(Object{{"name", ""}, {"units", Array{}}});
  for (unsigned R = 1; R < TRI.getNumRegs(); ++R) {
    Array Units;
    for (MCRegUnit U : TRI.regunits(R))
      if (!TRI.isArtificialRegUnit(U)) Units.push_back(unsigned(U));
    Registers.push_back(Object{{"name", TRI.getName(R)}, {"units", std::move(Units)}});
  }
  for (const TargetRegisterClass *RC : TRI.regclasses()) {
    Array Members, Free, Sets;
    for (MCPhysReg R : *RC) Members.push_back(R);
    if (RC->isAllocatable())
      for (MCPhysReg R : Info.getOrder(RC)) Free.push_back(R);
    for (const int *P = TRI.getRegClassPressureSets(RC); *P != -1; ++P) Sets.push_back(TRI.getRegPressureSetName(*P));
    Classes[TRI.getRegClassName(RC)] =
        Object{{"number", RC->getID()}, {"members", std::move(Members)}, {"allocatable", std::move(Free)},
               {"weight", TRI.getRegClassWeight(RC).RegWeight}, {"sets", std::move(Sets)}};
  }
  for (unsigned P = 0; P < TRI.getNumRegPressureSets(); ++P)
    Limits[TRI.getRegPressureSetName(P)] = Info.getRegPressureSetLimit(P);
  return Object{{"registers", std::move(Registers)}, {"classes", std::move(Classes)}, {"limits", std::move(Limits)}};
}

static unsigned resolve(MachineFunction &MF, const TargetSchedModel &Model, ArrayRef<StringRef> Words) {
  const MCInstrDesc &D = Model.getInstrInfo()->get(std::stoi(Words[0].str()));
  MachineInstr *MI = MF.CreateMachineInstr(D, DebugLoc(), /*NoImplicit=*/true);
  for (StringRef Word : Words.drop_front())
    for (StringRef Part : split(Word, '+')) {
      unsigned At = MI->getNumOperands();
      bool IsDef = At < D.getNumDefs() || (At < D.getNumOperands() && D.operands()[At].isOptionalDef());
      MI->addOperand(MF, Part.consume_front("#") ? MachineOperand::CreateImm(std::stoll(Part.str()))
                                                 : MachineOperand::CreateReg(std::stoi(Part.str()), IsDef));
    }
  MF.front().push_back(MI);
  unsigned Class = Model.resolveSchedClass(MI) - Model.getMCSchedModel()->getSchedClassDesc(0);
  MI->eraseFromParent();
  return Class;
}

int main(int Count, char **Arguments) {
  if (Count != 3) return 2;
  InitializeAllTargetInfos(), InitializeAllTargets(), InitializeAllTargetMCs();
  std::string Why;
  Triple TT(Arguments[1]);
  const Target *T = TargetRegistry::lookupTarget(TT, Why);
  if (!T) return 2;
  std::unique_ptr<TargetMachine> TM(T->createTargetMachine(TT, Arguments[2], "", {}, std::nullopt));
  LLVMContext Context;
  Module M("probe", Context);
  M.setDataLayout(TM->createDataLayout());
  auto *F = Function::Create(FunctionType::get(Type::getVoidTy(Context), false), Function::ExternalLinkage, "f", M);
  MachineModuleInfo MMI(TM.get());
  MachineFunction &MF = MMI.getOrCreateMachineFunction(*F);
  MF.push_back(MF.CreateMachineBasicBlock());
  MF.getRegInfo().freezeReservedRegs();
  const TargetSubtargetInfo &ST = MF.getSubtarget();
  TargetSchedModel Model;
  Model.init(&ST);
  if (!ST.isCPUStringValid(Arguments[2]) || !Model.hasInstrSchedModel()) return 3;

  Object Resources, Groups;
  for (unsigned R = 1; R < Model.getNumProcResourceKinds(); ++R) {
    const MCProcResourceDesc *D = Model.getProcResource(R);
    Resources[D->Name] = D->NumUnits;
    if (!D->SubUnitsIdxBegin) continue;
    Array Members;
    for (unsigned U = 0; U < D->NumUnits; ++U) Members.push_back(Model.getProcResource(D->SubUnitsIdxBegin[U])->Name);
    Groups[D->Name] = std::move(Members);
  }
  outs() << json::Value(Object{{"llvm", LLVM_VERSION_STRING}, {"issue_width", Model.getIssueWidth()},
                               {"load_latency", ST.getSchedModel().LoadLatency}, {"resources", std::move(Resources)},
                               {"groups", std::move(Groups)}, {"in_order", !ST.getSchedModel().isOutOfOrder()},
                               {"classes", describeClasses(ST)}, {"opcodes", describeOpcodes(ST)},
                               {"registers", describeRegisters(MF)}});
  for (std::string Line; (outs() << "\n").flush(), std::getline(std::cin, Line);) {
    SmallVector<StringRef> Words;
    StringRef(Line).split(Words, ' ');
    auto Swept = find_if(Words, [](StringRef Word) { return Word.contains('|'); });
    if (Swept == Words.end()) Swept = Words.begin();
    for (StringRef Choice : to_vector(split(*Swept, '|'))) {
      *Swept = Choice;
      outs() << resolve(MF, Model, Words) << ' ';
    }
  }
}
