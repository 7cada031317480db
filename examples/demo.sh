#!/bin/sh
# A tour of the command line. The one argument is a folder to work in.
set -eu
examples=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
cp "$examples/ja.txt" "$examples/ko.txt" .
python "$examples/split_topics.py"

show() {
    printf '\n$ %s\n' "$1"
    sh -c "$1"
}

show 'tadoru lm train train.txt --tokenizer en -o help.tdr'
show 'tadoru lm eval help.tdr test.txt'
show 'tadoru lm complete help.tdr "The return value"'
show 'tadoru lm generate help.tdr "A class" --seed 1 --top-k 10 -n 3'

show 'echo 猫が走った | tadoru morph tag'
show 'tadoru lm train ja.txt --tokenizer ja --order 3 --quiet -o ja.tdr'
show 'tadoru lm generate ja.tdr 今日は --seed 1 --temperature 0.2'

show 'echo 학교에 갔다 | tadoru morph tag -d ko'
show 'tadoru lm train ko.txt --tokenizer ko --order 3 --quiet -o ko.tdr'
show 'tadoru lm complete ko.tdr "친구와 " --length 4 -k 3'
show 'tadoru lm generate ko.tdr 오늘은 --seed 1 --temperature 0.2'

show 'tadoru lm complete en "the students opened their"'
show 'echo "Hello, Wrold! It was a peace of cake." | tadoru spell fix'
show 'echo "저는 음아글 듣고 있어요." | tadoru spell fix -m ko'
