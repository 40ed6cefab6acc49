<?xml version="1.0" encoding="UTF-8" standalone="yes" ?>
<!DOCTYPE boost_serialization>
<boost_serialization signature="serialization::archive" version="18">
<value class_id="0" tracking_level="0" version="1">
	<size>512</size>
	<chunk>
iUJMT09NDQoBAAAAmwAAAAEAAAAAAAAAFJax6AZrEfIwwrPnu/gu6AEBBwAAAGJsb2NrZWQKAAAA
Ymxvb21lcnktMgQAAAB1dWlkAAAAAAAAAAAHAAAAAAAAAMgAAAAAAAAAexSuR+F6hD8AAAAAAAAA
QM3MzMzMzOw///////////8FAAAAAQAAAAAIAAAAAAAACAAAAAEAAABAAAAAyAAAAAAAAAB7FK5H
4XqEPwAAAAAAAAAAAAAAAAAAAAAAAAAA1LpylT7/YzQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAI3zy4DR4u+w2P237iH0lyDeTFB+dD0ToUgT/tTx
qZsxtQ36Xvg83DuXpsf3+RJM8PVKjbpBvdyHc8I3ccVWqX1sz/6M+162Mpp/Xd3+2xPsn2m/f1tf
FGT4u+L6bt7ZXpy6chz3/bfu71vpHv9R8Tvwnm9/xM7Vbs3sbuhaSnjt0unEltMLoUFZpqL0Wwx+
eec6wfJBfS0TzuBSngjOK96UNO0lJmEPTkzsY6MQnU8v/rif5aCuAVKckH+owbajLUArqCsTztpw
l5zPzQxCmdM3ovRr9NjWJeJjY+vah+m+w95PWL4veMs4DnoPfZIV7ejHuFtN4ILf4Dgo2/9jBbo=
	</chunk>
</value>
</boost_serialization>

