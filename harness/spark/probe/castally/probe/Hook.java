package castally.probe;

import java.util.List;

/**
 * A call that is put into a method of Spark's. The target is a static method of this package whose
 * parameters are all Objects: for a hook at the exit first the result, if there is one, and then
 * the listed arguments.
 */
final class Hook {
  enum When {
    ENTRY,
    /** At each return. The target returns the result, or another in its place. */
    EXIT,
    /** At the entry. What the target returns replaces the first listed argument. */
    REPLACING
  }

  static final int THIS = -1;
  private static final String SQL = "sql/catalyst/expressions/";

  static final List<Hook> ALL =
      List.of(
          entry("deploy/SparkSubmit", "prepareSubmitEnvironment(", "Contexts.submitting", 0),
          replacing("SparkContext", "<init>(Lorg/apache/spark/SparkConf;)", "Contexts.starting", 0),
          entry("SparkContext", "stop(I)", "Contexts.stopping"),
          replacing(
              "SparkContext$",
              "org$apache$spark$SparkContext$$createTaskScheduler(",
              "Contexts.withRetries",
              1),
          exit(
              "scheduler/cluster/CoarseGrainedSchedulerBackend",
              "defaultParallelism(",
              "Contexts.parallelism"),
          replacing("deploy/worker/Worker$", "startRpcEnvAndEndpoint(", "Contexts.workFolder", 6),
          exit("api/python/PythonUtils$", "sparkPythonPath(", "Contexts.pythonPath"),
          entry("sql/connect/client/SparkConnectClient", "<init>(", "Contexts.connecting"),
          entry("internal/io/FileCommitProtocol$", "instantiate(", "Stages.writing", 2),
          entry("RangePartitioner$", "sketch(", "Stages.sampling", 0),
          entry("scheduler/DAGScheduler", "submitMissingTasks(", "Stages.submitting", THIS, 0, 1),
          exit("scheduler/DAGScheduler", "submitMissingTasks(", "Faults.submitted", 0),
          entry("scheduler/DAGScheduler", "updateAccumulators(", "Stages.merging", 0),
          exit("scheduler/DAGScheduler", "handleTaskCompletion(", "Stages.ended", 0),
          exit("scheduler/TaskSetManager", "hasAttemptOnHost(", "Faults.hasAttemptOnHost"),
          entry("scheduler/ResultTask", "runTask(", "TaskWatch.started", 0),
          exit("scheduler/ResultTask", "runTask(", "TaskWatch.worked", 0),
          entry("scheduler/ShuffleMapTask", "runTask(", "TaskWatch.started", 0),
          exit("scheduler/ShuffleMapTask", "runTask(", "TaskWatch.worked", 0),
          entry("rdd/RDD", "computeOrReadCheckpoint(", "TaskWatch.computing", THIS, 0),
          exit("rdd/RDD", "computeOrReadCheckpoint(", "TaskWatch.computed", THIS),
          exit("util/AccumulatorV2", "register(", "Accumulators.registered", THIS),
          entry("TaskContextImpl", "registerAccumulator(", "Adds.arrived", 0),
          entry("broadcast/BroadcastManager", "newBroadcast(", "Broadcasts.making"),
          exit("broadcast/BroadcastManager", "newBroadcast(", "Broadcasts.made", 0),
          entry("broadcast/TorrentBroadcast", "doUnpersist(", "Broadcasts.released", THIS),
          entry("broadcast/TorrentBroadcast", "doDestroy(", "Broadcasts.released", THIS),
          entry("scheduler/DAGScheduler", "submitJob(", "Caller.note"),
          entry("sql/execution/SQLExecution$", "withNewExecutionId(", "Caller.note"),
          exit("sql/execution/QueryExecution", "assertAnalyzed(", "sql/Functions.analyzed", THIS),
          exit("sql/execution/SparkPlan", "execute(", "sql/Operators.executed", THIS),
          exit("sql/execution/SparkPlan", "executeColumnar(", "sql/Operators.executed", THIS),
          exit(SQL + "ScalaUDF", "doGenCode(", "sql/Functions.generated", THIS, 0),
          exit(SQL + "objects/Invoke", "doGenCode(", "sql/Functions.generated", THIS, 0),
          entry(SQL + "ScalaUDF", "eval(", "sql/Functions.interpreting", THIS),
          exit(SQL + "ScalaUDF", "eval(", "sql/Functions.interpreted", THIS),
          entry("sql/catalyst/optimizer/ConvertToLocalRelation$", "apply(", "TaskWatch.optimizing"),
          exit("sql/catalyst/optimizer/ConvertToLocalRelation$", "apply(", "TaskWatch.optimized"));

  final When when;
  final String owner;

  /** The method's name and the start of its descriptor. */
  final String method;

  final String target;
  final int[] arguments;

  private Hook(When when, String owner, String method, String target, int[] arguments) {
    this.when = when;
    this.owner = "org/apache/spark/" + owner;
    this.method = method;
    this.target = target;
    this.arguments = arguments;
  }

  private static Hook entry(String owner, String method, String target, int... arguments) {
    return new Hook(When.ENTRY, owner, method, target, arguments);
  }

  private static Hook exit(String owner, String method, String target, int... arguments) {
    return new Hook(When.EXIT, owner, method, target, arguments);
  }

  private static Hook replacing(String owner, String method, String target, int... arguments) {
    return new Hook(When.REPLACING, owner, method, target, arguments);
  }
}
