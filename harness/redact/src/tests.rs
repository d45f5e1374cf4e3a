use super::*;

#[test]
fn each_form_of_a_secret_is_hidden_and_the_rest_is_kept() {
    for form in [
        "spark.hadoop.fs.s3a.secret.key=# next",
        "-Djavax.net.ssl.keyStorePassword=# -Xmx1g",
        "AWS_ACCESS_KEY_ID=# python job.py",
        "job.py --api-token # --rows 3",
        "job.py --password '#' --rows 3",
        "['job.py', '--password', '#', '--rows']",
        "{'user': 'ann', 'password': '#', 'port': 1}",
        "'spark.ssl.keyPassword' = '#'\nseed = 1",
        "'spark.a.secret' = '''#'''\nseed = 1",
        "'spark.a.secret' = [#]\nseed = 1",
        "spark.authenticate.secret   #\nspark.ui.port 1",
        "Invalid master URL: spark://ann:#@host:7077",
        "jdbc:oracle:thin:ann/#@db:1521",
        "https://store.example.com/data?sv=1&sig=#&se=2",
    ] {
        let expected = form.replace('#', REDACTED);
        assert_eq!(redact(&form.replace('#', "h/u@n+2")), expected);
        assert_eq!(redact(&expected), expected);
    }
    assert_eq!(redact(r#"{"token":"a \" b","n":1}"#), r#"{"token":"(redacted)","n":1}"#);
    assert_eq!(redact("spark.note=my-Secret-1 x"), "spark.note=(redacted) x");
}

#[test]
fn text_that_only_mentions_such_words_is_kept() {
    for text in [
        "tokens: expected 8000, observed 12000",
        "the password is missing",
        "spark://host:7077 and spark://Worker@127.0.0.1:4000",
        "spark.executor.memory=8g",
    ] {
        assert_eq!(redact(text), text);
    }
}

#[test]
fn a_word_of_a_command_is_hidden_to_its_end() {
    let command =
        ["job.py", "--token", "a b", "--conf=spark.a.secret=c d", "--no-token", "--rows", "3"];
    assert_eq!(
        redact_words(&command).join(" "),
        "job.py --token (redacted) --conf=spark.a.secret=(redacted) --no-token --rows 3"
    );
    assert_eq!(redact_words(&["job.py --pwd=e --rows 3"]), ["job.py --pwd=(redacted) --rows 3"]);
}

#[test]
fn a_value_that_was_hidden_once_is_hidden_without_its_name() {
    let log = "login refused for Zq81xx7 and Vb55kk9: false";
    assert_eq!(redact(log), log);
    assert_eq!(redact_setting("spark.a.password", "Zq81xx7"), REDACTED);
    assert_eq!(redact_setting("spark.master", "spark://ann:Vb55kk9@host"), REDACTED);
    assert_eq!(redact_setting("spark.credentials.enabled", "false"), REDACTED);
    assert_eq!(redact(log), "login refused for (redacted) and (redacted): false");
}

#[test]
fn masking_keeps_every_offset_and_line() {
    assert_eq!(mask("token = '''é\nb''' # c"), "token = '''**\n*''' # c");
}
