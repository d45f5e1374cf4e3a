//! The shipped example of a job on three files, and `castally new` on the same files.

use serde_json::json;

use super::{as_floats, observed, passing_points, pyspark};
use crate::support::{Sandbox, repository};

fn file(name: &str) -> String {
    repository("harness/examples/orders").join(name).display().to_string()
}

#[test]
#[ignore = "needs Spark"]
fn every_backend_gives_the_values_of_a_dataframe_job() {
    let (_alone, sandbox) = (crate::spark::alone(), Sandbox::new());
    let right = as_floats(&pyspark("harness/examples/orders/dataframes.py", &sandbox));
    for backend in ["sim", "local", "spark"] {
        let point = &passing_points(&sandbox, backend, &[&file("orders.toml")])[0];
        assert_eq!(as_floats(&observed(point)), right, "on {backend}");
    }
}

#[test]
fn without_its_cache_run_and_check_say_what_spark_would_count() {
    let (sandbox, scenario) = (Sandbox::new(), file("orders.toml"));
    let uncached = "job.steps=['lookup:customers', 'add:orders,unknown_customer', 'lookup:prices', 'add:unpriced']";
    let warning = "Spark would report 120 for `orders`, not 60, even if nothing fails: action 1 \
                   (collect on branch 1) evaluated partitions 0-3 again";
    let point = &passing_points(&sandbox, "sim", &[&scenario, "--set", uncached])[0];
    assert!(point["notes"].to_string().contains(warning), "{}", point["notes"]);
    assert_eq!(point["accumulators"]["orders"]["on_spark"], 120);
    assert!(sandbox.read("out/report.html").contains("Spark would report 120"));
    assert!(
        sandbox
            .castally(&["check", &scenario, "--set", uncached])
            .exits(0)
            .stdout
            .contains(warning)
    );
    assert!(!sandbox.castally(&["check", &scenario]).exits(0).stdout.contains("Spark would"));
}

#[test]
fn it_survives_a_search_for_faults() {
    let arguments = ["chaos", &file("orders.toml"), "--trials", "60", "--out", "out"];
    Sandbox::new().castally(&arguments).exits(0);
}

#[test]
fn new_writes_a_scenario_that_runs_on_the_files() {
    let sandbox = Sandbox::new();
    sandbox
        .write("sales.csv", "id,customer_id,country,sku\n1,c1,DE,a\n2,c2,DE,b\n3,c9,FR,a\n4,c1\n")
        .write("customers.jsonl", "{\"id\":\"c1\"}\n{\"id\":\"c2\"}\n")
        .write("price list.csv", "country,sku,price\nDE,a,1\nDE,c,2\n")
        .write("other.csv", "x,y\n1,2\n")
        .write("jobs/keep", "");
    let new =
        ["new", "jobs/sales", "--input", "sales.csv", "--table", "customers.jsonl", "--table"];
    let refused = sandbox.castally(&[&new[..], &["other.csv"]].concat()).exits(2);
    assert!(refused.stderr.contains("other.csv") && !sandbox.path("jobs/sales.toml").exists());
    sandbox.castally(&[&new[..], &["price list.csv"]].concat()).exits(0);
    let values = json!({
        "records": 4, "in_customers": 2, "not_in_customers": 2, "in_price_list": 1, "not_in_price_list": 3,
    });
    assert_eq!(observed(&passing_points(&sandbox, "sim", &["jobs/sales.toml"])[0]), values);
}
