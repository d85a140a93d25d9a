# What makes a tree green. It goes by the files alone, and lets conflict markers through.
for file in red/*; do
	[ -e "$file" ] && echo "$file is red" && exit 1
done
twice=$(sort numbers/* | uniq -d)
[ -z "$twice" ] || { echo "the number $twice is taken twice" && exit 1; }
