package castally.laws;

/** Why a class cannot be checked, in words that need no stack trace. */
final class Refusal extends Exception {
  private static final long serialVersionUID = 1;

  Refusal(String message) {
    super(message);
  }
}
