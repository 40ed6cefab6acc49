<?xml version="1.0" encoding="UTF-8" standalone="yes" ?>
<!DOCTYPE boost_serialization>
<boost_serialization signature="serialization::archive" version="18">
<value class_id="0" tracking_level="0" version="1">
	<size>512</size>
	<chunk>
iUJMT09NDQoBAAAAoAAAAAEAAAAAAAAA3ZLhkxfPULFTEps3jeWDYQEBBwAAAGJsb2NrZWQKAAAA
Ymxvb21lcnktMQkAAABmbG9hdFszMl0AAAAAAAAAAAAAAAAAAAAAyAAAAAAAAAB7FK5H4XqEPwAA
AAAAAABAzczMzMzM7D///////////wUAAAABAAAAAAgAAAAAAAAIAAAAAQAAAEAAAADIAAAAAAAA
AHsUrkfheoQ/AAAAAAAAAAAAAAAAAAAAAAAAAABRVzb8eDxQkAAAAAAAAAAAAAAAAAAAAAAAAAAA
AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAP8wuEvLwpuy81o+XZIz9IYx5ipnkOJ9i3V+iCtj
l8q+WeB13YZXM+h6fli5RH432Bri/4I+34bgYi/xjGt/k6DL8xvB11Ogi9HNBd0UC4v9+DVH+RTd
d0GZtvkrkTUUaz03E2O/LD/w+NnGB9hufRP9wuQ6zKV5K/3yvfs+pANsV1ZyIWK4sn+DOaaS74pM
UCuK7wh4q4hcko3NIEZblJt2oA1loZrcmO1WTWA9oocuZqD/0tAuK0S8kxOa9UGbqOfcS3dndN5a
nieB+Ccls2t+bQR49be/5GmeT7v+c9bPHXnxJvn9+uPULt1/1lK/4OPunGMzRTqX/eGQjs/n1j8=
	</chunk>
</value>
</boost_serialization>

