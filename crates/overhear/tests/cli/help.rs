//! `--help`, `completions` and `man`.

use crate::common::Sandbox;

fn text(sandbox: &Sandbox, arguments: &str) -> String {
    let output = sandbox.run(arguments.trim());
    assert!(output.status.success(), "{arguments}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Every command at or under `command`, with its help.
fn helps(sandbox: &Sandbox, command: &str) -> Vec<(String, String)> {
    let help = text(sandbox, &format!("{command} --help"));
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = listed.take_while(|line| !line.is_empty()).filter_map(|line| {
        line.strip_prefix("  ")?.split(' ').next().filter(|name| !["", "help"].contains(name))
    });
    let mut all =
        Vec::from_iter(names.flat_map(|name| helps(sandbox, format!("{command} {name}").trim())));
    all.push((command.into(), help));
    all
}

#[test]
fn every_command_has_an_example_and_a_manual_page() {
    let sandbox = Sandbox::new();
    text(&sandbox, "man pages");
    let all = helps(&sandbox, "");
    assert!(all.iter().any(|(command, _)| command == "experiment p2p"));
    for (command, help) in &all {
        let name = format!("overhear {command}").trim().to_owned();
        let (options, examples) = help.split_once("\nExample").expect(&name);
        assert!(examples.contains(&name), "{name}: {examples}");
        // A group's examples use the options of its members.
        if !options.contains("Commands:") {
            let own = examples.lines().filter_map(|line| line.split_once(&name));
            let words = own.flat_map(|(_, rest)| rest.split(' ').take_while(|word| *word != "|"));
            for flag in words.filter(|word| word.starts_with("--")) {
                assert!(options.contains(flag), "{name} has no {flag}");
            }
        }
        let page = sandbox.read(&format!("pages/{}.1", name.replace(' ', "-")));
        assert!(page.contains("Example"), "{name}");
    }
    assert_eq!(text(&sandbox, "man"), sandbox.read("pages/overhear.1"));
}

#[test]
fn bash_completes_verbs_and_options() {
    let sandbox = Sandbox::new();
    let complete = |words: &str| {
        let script = format!(
            "{}\nCOMP_WORDS=(overhear {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))\n\
             _overhear overhear \"${{COMP_WORDS[-1]}}\" \"${{COMP_WORDS[-2]}}\"; echo \"${{COMPREPLY[@]}}\"",
            text(&sandbox, "completions bash")
        );
        sandbox.write("script", script);
        let output = std::process::Command::new("bash").arg(sandbox.path("script")).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    assert_eq!(complete("simi"), "similar\n");
    assert_eq!(complete("simulate --bound o"), "outline\n");
    assert!(text(&sandbox, "completions fish").contains("-l query-samples"));
}
