package castally.laws;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.GenericRow;

/** A Row whose columns take their names in the order in which the class first asks for them. */
final class NamedRow extends GenericRow {
  private static final long serialVersionUID = 1;

  @SuppressWarnings("serial")
  private final List<String> names;

  NamedRow(Object[] values, List<String> names) {
    super(values);
    this.names = names;
  }

  @Override
  public int fieldIndex(String name) {
    if (!names.contains(name)) {
      names.add(name);
    }
    return names.indexOf(name);
  }
}
