package castally.laws;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Map;
import org.apache.spark.util.AccumulatorV2;

/** An accumulator under test: how to make one, and what to add to it. */
interface Subject {
  /** The reply to `load`. */
  Map<String, Object> describe() throws Exception;

  /** The accumulator as the driver creates it. */
  AccumulatorV2<Object, Object> create() throws Exception;

  /** A new argument for `add`, from one of the terms that it described. */
  Object argument(String term, JsonNode element) throws Exception;

  default void add(AccumulatorV2<Object, Object> state, Object argument) throws Exception {
    state.add(argument);
  }

  /** What a job would read. */
  default Object read(AccumulatorV2<Object, Object> state) throws Exception {
    return state.value();
  }
}
