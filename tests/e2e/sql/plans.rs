//! What the optimiser makes of a query, as `EXPLAIN` shows it.

use crate::workdir::Workdir;

/// Sales that refer to shops and to items.
fn star() -> Workdir {
    let dir = Workdir::new();
    let table = |header: &str, rows: usize, row: fn(usize) -> String| {
        (0..rows).fold(format!("{header}\n"), |text, n| text + &row(n) + "\n")
    };
    dir.write("sales.csv", table("shop,item,amount", 5000, |n| format!("{},{},{n}", n % 50, n % 199)))
        .write("shops.csv", table("shop_id,city", 50, |n| format!("{n},city{}", n % 10)))
        .write("items.csv", table("item_id,kind", 199, |n| format!("{n},kind{}", n % 7)));
    dir
}

#[track_caller]
fn plan(query: &str) -> String {
    star().sql(&format!("EXPLAIN {query}"), &[]).succeeds().stdout
}

/// The numbers of the jobs that have a step with this text.
fn jobs_with<'p>(plan: &'p str, text: &str) -> Vec<&'p str> {
    plan.lines().filter(|step| step.contains(text)).filter_map(|step| step.split(',').next()).collect()
}

#[test]
fn the_largest_table_streams_past_the_others_in_whatever_order_they_are_named() {
    let plan = plan(
        "SELECT amount FROM shops, items, sales WHERE shop = shop_id AND item = item_id AND city = 'city1'",
    );
    let reading = jobs_with(&plan, "from sales.csv");
    assert_eq!(jobs_with(&plan, "inner join"), [reading[0]; 2], "{plan}");
}

#[test]
fn conditions_reach_every_table_that_they_say_something_of() {
    let plan = plan(
        "SELECT * FROM sales LEFT JOIN shops ON TRUE \
         WHERE (shop = shop_id AND city = 'a' AND amount = 1) OR (shop_id = shop AND city = 'b' AND amount = 2)",
    );
    for step in [
        "inner join on shop = shop_id",
        "where (city = 'a') OR (city = 'b')",
        "where (amount = 1) OR (amount = 2)",
    ] {
        assert!(plan.contains(step), "{plan}");
    }
    let plan = self::plan(
        "SELECT * FROM shops JOIN (SELECT shop, RANK() OVER (PARTITION BY shop ORDER BY SUM(amount)) FROM sales GROUP BY shop, item) \
         ON shop = shop_id WHERE shop_id < 3",
    );
    assert_eq!(jobs_with(&plan, "where shop < 3"), jobs_with(&plan, "from sales.csv"), "{plan}");
}

#[test]
fn a_condition_that_can_fail_stays_behind_the_one_that_guards_it() {
    let query = "SELECT COUNT(*) FROM (SELECT CAST(x AS INTEGER) AS n FROM (VALUES ('1'), ('a')) t (x) JOIN (SELECT '1' AS y) ON x = y) WHERE n > 0";
    assert_eq!(Workdir::new().rows(query, &[]), "1");
}

#[test]
fn subqueries_become_joins_that_read_each_table_once() {
    for (condition, join) in [
        ("shop_id IN (SELECT shop FROM sales)", "semi join"),
        ("NOT EXISTS (SELECT 1 FROM sales WHERE shop = shop_id AND amount > shop_id)", "anti join"),
        ("shop_id < (SELECT AVG(amount) / 2 FROM sales WHERE shop = shop_id)", "inner join"),
    ] {
        let plan = plan(&format!("SELECT city FROM shops WHERE {condition}"));
        assert_eq!(
            [join, "from shops.csv", "from sales.csv"].map(|step| jobs_with(&plan, step).len()),
            [1; 3],
            "{plan}"
        );
    }
    let plan = plan(
        "WITH s AS (SELECT shop, SUM(amount) AS n FROM sales GROUP BY 1) SELECT * FROM s WHERE n = (SELECT MAX(n) FROM s)",
    );
    assert_eq!(jobs_with(&plan, "from sales.csv").len(), 1, "{plan}");
}

#[test]
fn a_selective_join_that_is_spelled_out_twice_runs_once() {
    let rows = "FROM sales, shops WHERE shop = shop_id AND shop_id = 7";
    let query = format!("SELECT MIN(amount) {rows} HAVING MIN(amount) < (SELECT MAX(amount) {rows})");
    assert_eq!(jobs_with(&plan(&query), "from sales.csv").len(), 1);
    assert_eq!(star().rows(&query, &[]), "7");
}

#[test]
fn the_optional_side_of_a_left_join_is_grouped_before_it() {
    let query = "SELECT city, COUNT(amount), SUM(amount), MAX(amount) FROM shops LEFT JOIN sales ON shop = 40 + shop_id \
                 WHERE shop_id IN (9, 19, 20) GROUP BY city ORDER BY city";
    let plan = plan(query);
    assert_eq!(jobs_with(&plan, "finish COUNT(amount)")[0], jobs_with(&plan, "from sales.csv")[0], "{plan}");
    assert_eq!(star().rows(query, &[]), "city0,0,,|city9,100,252400,4999");
}

#[test]
fn a_subquery_keeps_its_own_joins_when_it_is_used_twice() {
    let plan = plan(
        "SELECT * FROM shops WHERE shop_id NOT IN (SELECT shop FROM sales, items WHERE item = item_id AND kind < city GROUP BY shop)",
    );
    assert!(!plan.contains("cross join"), "{plan}");
}

#[test]
fn a_union_of_constants_is_one_list() {
    let query = format!("SELECT 0.5{}", " UNION ALL SELECT 2".repeat(500));
    assert_eq!(Workdir::new().jobs_of(&query), 1);
    assert_eq!(Workdir::new().rows(&format!("SELECT SUM(n) FROM ({query}) t (n)"), &[]), "1000.5");
}

#[test]
fn a_huge_product_gets_one_warning() {
    let dir = star();
    let run = dir.sql("EXPLAIN SELECT COUNT(*) FROM sales a, sales b, sales c", &[]).succeeds();
    assert_eq!(run.stderr.matches("pairs each of about").count(), 1, "{}", run.stderr);
    dir.sql("SELECT COUNT(*) FROM shops, items", &[]).succeeds().prints("9950").never_says("warning");
}

#[test]
fn a_wide_text_table_that_is_named_twice_is_parsed_once_unless_most_of_it_is_read() {
    let dir = Workdir::new();
    let rows = (0..30_000).map(|n| format!("{},{n},note {n:x<300}\n", n % 100));
    dir.write("wide.csv", rows.fold("shop,amount,note\n".to_owned(), |text, row| text + &row));
    let query = |column| {
        format!(
            "SELECT COUNT(*), MIN(amount) FROM 'wide.csv' JOIN (SELECT shop, MAX({column}) AS most FROM 'wide.csv' \
             GROUP BY shop) USING (shop) WHERE {column} = most"
        )
    };
    for (column, scans) in [("amount", 1), ("note", 2)] {
        let plan = dir.sql(&format!("EXPLAIN {}", query(column)), &[]).succeeds().stdout;
        assert_eq!(jobs_with(&plan, "from wide.csv").len(), scans, "{plan}");
    }
    assert_eq!(dir.rows(&query("amount"), &[]), "100,29900");
}

#[test]
fn joins_on_integers_agree_whatever_their_range_and_the_threads() {
    let dir = Workdir::new();
    for step in [1i64, 1_000_003, 100_000_000_000_000] {
        let table = |name: &str, rows: i64, every: i64| {
            let rows = (0..rows).map(|n| format!("{},{n}\n", (n / 2 * every - 40_000) * step));
            dir.write(name, rows.fold("k,n\n,-1\n".to_owned(), |text, row| text + &row));
        };
        table("held.csv", 40_000, 4);
        table("streamed.csv", 160_000, 1);
        for (equals, count) in [("=", "80000"), ("IS NOT DISTINCT FROM", "80001")] {
            let query =
                format!("SELECT COUNT(*) FROM 'streamed.csv' s JOIN 'held.csv' h ON s.k {equals} h.k");
            for threads in ["1", "5"] {
                assert_eq!(dir.rows(&query, &["--threads", threads]), count);
            }
        }
    }
}
