<?xml version="1.0" encoding="UTF-8" standalone="yes" ?>
<!DOCTYPE boost_serialization>
<boost_serialization signature="serialization::archive" version="18">
<value class_id="0" tracking_level="0" version="1">
	<size>512</size>
	<chunk>
iUJMT09NDQoBAAAAnQAAAAEAAAAAAAAAnpVqLuA3I+A3CLbImcvlrgEBBwAAAGJsb2NrZWQKAAAA
Ymxvb21lcnktMQYAAABzdHJpbmcAAAAAAAAAAAAAAAAAAAAAyAAAAAAAAAB7FK5H4XqEPwAAAAAA
AABAzczMzMzM7D///////////wUAAAABAAAAAAgAAAAAAAAIAAAAAQAAAEAAAADIAAAAAAAAAHsU
rkfheoQ/AAAAAAAAAAAAAAAAAAAAAAAAAABzJKXvUmZ3igAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAIc7DjXrXahv7rG+S5pL/KD0irRke/awak83Jo/s
WXZJueTbafhnF1THB2axfo30kew5w9M+4c6+gPmzf0zvXjCapy5CYN/IHoLXSXzS45QzUoQyRvny
pa5/G3Niz18N1/XZbf0+g8Y3lF9+TKKzoOprXq8j02xyLnhUZSw+Rjf/SnEi7RO2vknrxkARkLOa
XpSb+zcw1DjwsY1l0hpt9PeP13gOqLuTZqPYTaacSvHszPSyTWi1UwmvVk7XIRCWLY6fvF6ZkY+f
dS3THYYbG0x7YQyeqvkVvz5+BVt2w3ldLW7QLb5tNpd2TC//vSouT5fNLxkvvAcdKymHsL/7ZfE=
	</chunk>
</value>
</boost_serialization>

