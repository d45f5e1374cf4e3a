package castally.probe;

import java.util.ArrayList;
import java.util.List;
import org.apache.xbean.asm9.ClassVisitor;
import org.apache.xbean.asm9.MethodVisitor;
import org.apache.xbean.asm9.Opcodes;
import org.apache.xbean.asm9.Type;
import org.apache.xbean.asm9.commons.GeneratorAdapter;

/** Writes the probe's calls into one class. */
final class Patch extends ClassVisitor implements Opcodes {
  /**
   * A field of every accumulator and broadcast, so that the calls made for each record are fast.
   */
  static final String WATCH = "castally$watch";

  private static final String OBJECT = "Ljava/lang/Object;";

  private final String owner;
  private final List<Hook> hooks;
  private final List<Hook> unplaced;
  private final boolean isAccumulator;

  Patch(ClassVisitor next, String owner, List<Hook> hooks, boolean isAccumulator) {
    super(ASM9, next);
    this.owner = owner;
    this.hooks = hooks;
    this.unplaced = new ArrayList<>(hooks);
    this.isAccumulator = isAccumulator;
  }

  @Override
  public MethodVisitor visitMethod(
      int access, String name, String descriptor, String signature, String[] exceptions) {
    MethodVisitor next = super.visitMethod(access, name, descriptor, signature, exceptions);
    if (owner.startsWith(Patcher.PYTHON_OPERATORS)) {
      return new PythonCalls(next);
    }
    if ((access & (ACC_BRIDGE | ACC_STATIC | ACC_ABSTRACT)) != 0) {
      return next;
    }
    List<Hook> own = new ArrayList<>();
    for (Hook hook : hooks) {
      if ((name + descriptor).startsWith(hook.method)) {
        own.add(hook);
      }
    }
    unplaced.removeAll(own);
    boolean isWatched = isAccumulator || owner.equals(Patcher.BROADCAST);
    return own.isEmpty() && !isWatched ? next : new Method(next, access, name, descriptor, own);
  }

  @Override
  public void visitEnd() {
    if (owner.equals(Patcher.ACCUMULATOR) || owner.equals(Patcher.BROADCAST)) {
      visitField(ACC_PUBLIC | ACC_TRANSIENT | ACC_SYNTHETIC, WATCH, OBJECT, null, null).visitEnd();
    }
    for (Hook hook : unplaced) {
      Events.blind("this version of Spark has no " + owner + "." + hook.method + ")");
    }
    super.visitEnd();
  }

  private static void call(MethodVisitor code, String target, String descriptor) {
    int dot = target.indexOf('.');
    String type = "castally/probe/" + target.substring(0, dot);
    code.visitMethodInsn(INVOKESTATIC, type, target.substring(dot + 1), descriptor, false);
  }

  private final class Method extends GeneratorAdapter {
    private final List<Hook> own;

    Method(MethodVisitor next, int access, String name, String descriptor, List<Hook> own) {
      super(ASM9, next, access, name, descriptor);
      this.own = own;
    }

    @Override
    public void visitCode() {
      super.visitCode();
      for (Hook hook : own) {
        if (hook.when == Hook.When.ENTRY) {
          call(this, hook.target, "(" + load(hook) + ")V");
        } else if (hook.when == Hook.When.REPLACING) {
          call(this, hook.target, "(" + load(hook) + ")" + OBJECT);
          unbox(getArgumentTypes()[hook.arguments[0]]);
          storeArg(hook.arguments[0]);
        }
      }
      if (isAccumulator && getName().equals("add") && getArgumentTypes().length == 1) {
        watchAdd(getArgumentTypes()[0]);
      } else if (isAccumulator && (getName().equals("reset") || getName().equals("setValue"))) {
        loadThis();
        call(this, "Accumulators.resetting", "(" + OBJECT + ")V");
      }
    }

    private void watchAdd(Type term) {
      loadWatch();
      loadArg(0);
      boolean isUnboxed = term.equals(Type.LONG_TYPE) || term.equals(Type.DOUBLE_TYPE);
      if (!isUnboxed) {
        valueOf(term);
      }
      call(this, "Adds.adding", "(" + OBJECT + (isUnboxed ? term.getDescriptor() : OBJECT) + ")V");
    }

    @Override
    public void visitInsn(int opcode) {
      if (opcode >= IRETURN && opcode <= RETURN) {
        for (Hook hook : own) {
          if (hook.when == Hook.When.EXIT && opcode == RETURN) {
            call(this, hook.target, "(" + load(hook) + ")V");
          } else if (hook.when == Hook.When.EXIT) {
            valueOf(getReturnType());
            call(this, hook.target, "(" + OBJECT + load(hook) + ")" + OBJECT);
            unbox(getReturnType());
          }
        }
        if (owner.equals(Patcher.BROADCAST) && getName().equals("value")) {
          loadThis();
          loadWatch();
          call(this, "Broadcasts.read", "(" + OBJECT.repeat(3) + ")" + OBJECT);
        }
      }
      super.visitInsn(opcode);
    }

    private void loadWatch() {
      loadThis();
      visitFieldInsn(GETFIELD, owner, WATCH, OBJECT);
    }

    /** Pushes the hook's arguments, and gives their part of its descriptor. */
    private String load(Hook hook) {
      for (int argument : hook.arguments) {
        if (argument == Hook.THIS) {
          loadThis();
        } else {
          loadArg(argument);
          valueOf(getArgumentTypes()[argument]);
        }
      }
      return OBJECT.repeat(hook.arguments.length);
    }
  }

  /** Lets the probe mark each Python function that a SQL operator sends to a worker. */
  private static final class PythonCalls extends MethodVisitor {
    PythonCalls(MethodVisitor next) {
      super(ASM9, next);
    }

    @Override
    public void visitMethodInsn(
        int opcode, String type, String name, String descriptor, boolean isInterface) {
      boolean givesFunction =
          name.equals("func")
              && (type.endsWith("/PythonUDF") || type.endsWith("/PythonFuncExpression"));
      if (givesFunction) {
        super.visitInsn(DUP);
      }
      super.visitMethodInsn(opcode, type, name, descriptor, isInterface);
      if (givesFunction) {
        call(mv, "sql/Functions.sending", "(" + OBJECT.repeat(2) + ")" + OBJECT);
        super.visitTypeInsn(CHECKCAST, Type.getReturnType(descriptor).getInternalName());
      }
    }
  }
}
